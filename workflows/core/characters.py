"""The characters that stored text, and text of one line, may not hold."""

import re

# Neither database stores these: NUL, and halves of surrogate pairs.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Line breaks and other control characters, a run at a time.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
