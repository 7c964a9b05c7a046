"""Turns the bytes of a user's file into text."""

import json


def decoded(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), errors="replace")
