"""Error messages that lead to their cause and cure: a wrong dispatch key, and what the verifiers of export refuse."""
