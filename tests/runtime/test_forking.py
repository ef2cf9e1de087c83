import subprocess
import sys

from tests.oracles import FIXTURES

# A thread makes the process's first call, and lingers at each of these events while the main thread forks.
PROGRAM = """
import os, queue, signal, sys, threading, time
import bpe_toolkit

moments = {"numpy.linalg", "bpe_toolkit.encoding.bpe.word_cache", "bpe_toolkit.encoding.short_calls"}
arrivals = queue.Queue()

def first_call():
    assert bpe_toolkit.Tokenizer.from_file(sys.argv[1]).encode("The cat") == [34, 39]

def linger(event, arguments):
    if event == "import" and threading.current_thread() is thread and arguments[0] in moments:
        moments.remove(arguments[0])
        arrivals.put(arguments[0])
        time.sleep(0.1)

thread, children = threading.Thread(target=first_call), []
sys.addaudithook(linger)
thread.start()
for _ in range(3):
    arrivals.get(timeout=60)
    if (child := os.fork()) == 0:
        signal.alarm(60)
        first_call()
        os._exit(0)
    children.append(child)
thread.join()
print([os.waitpid(child, 0)[1] for child in children])
"""


def test_forking_during_another_threads_first_call():
    command = [sys.executable, "-W", "ignore", "-c", PROGRAM, FIXTURES / "english.json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[0, 0, 0]\n", "")
