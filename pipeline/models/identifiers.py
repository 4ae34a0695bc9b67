"""Long numbers and e-mail addresses. A model forgets those that only one or two texts have.

A hash does not hide them, since every number can be tried, and the pieces of one can be joined again.
"""

import re

IDENTIFIER = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|[0-9](?:[ ./()-]{0,2}[0-9]){3,}", re.ASCII)
# Distinct ones, since a file may repeat a row.
FEWEST_TEXTS = 3
