"""The operators that a backend says it implements, read from its files or its Python objects.

A module of ``readers``, or ``extract`` for an object, finds the rows. ``rows`` works out what each row says, whatever
its format, and makes an entry of it. A row counts only if nothing that may be its status is left unread. ``resolving``
then finds the overloads that the entries stand for in one torch.
"""
