"""Describes a folder as `AutoTokenizer` sees it. Run under `transformers` 4.57, it answers oracles.Transformers4."""

import pickle
import sys

import transformers


def describe(folder, texts, chat):
    """The ids of the texts and of the chat, with the vocabulary, the roles, the templates and the model's inputs."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    roles = {name: getattr(tokenizer, f"{name}_token") for name in ("bos", "eos", "unk", "pad", "cls", "sep", "mask")}
    return {
        "ids": [tokenizer(text)["input_ids"] for text in texts],
        "vocab": tokenizer.get_vocab(),
        "roles": {name: token for name, token in roles.items() if token is not None},
        "special": set(tokenizer.all_special_tokens),
        "inputs": list(tokenizer("")),
        "templates": tokenizer.chat_template,
        "chat_text": chat and tokenizer.apply_chat_template(chat, tokenize=False),
        "chat_ids": chat and list(tokenizer.apply_chat_template(chat, return_dict=True)["input_ids"]),
    }


if __name__ == "__main__":
    assert transformers.__version__.startswith("4.57."), f"{sys.executable} has transformers {transformers.__version__}"
    while sys.stdin.buffer.peek():
        request = pickle.load(sys.stdin.buffer)
        try:
            answer = None, describe(*request)
        except Exception as error:
            answer = repr(error), None
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
