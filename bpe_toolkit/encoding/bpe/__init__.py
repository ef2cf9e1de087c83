"""BPE on single words: the word cache, the merge table, and the two ways to merge a word."""
