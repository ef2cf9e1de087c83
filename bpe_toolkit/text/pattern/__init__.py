"""Split patterns: parsed, translated between syntaxes, and compiled to an automaton that never rewinds."""
