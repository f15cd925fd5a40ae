"""The words of conversations, which PostgreSQL keeps for their owners and admins to search.

They have no case or accents. Chinese gives every pair of characters, and an Arabic word is there
with and without its article.
"""

import re
import unicodedata

from django.contrib.postgres.search import SearchVectorField
from django.db import models

# Python and PostgreSQL read these patterns alike.
MARKS = r"[\u0300-\u036f\u0640\u064b-\u065f\u0670]"  # accents, Arabic vowel marks and tatweel
SEPARATORS = (
    r"[\u0001-/:-@\u005b-`\u007b-\u00bf\u060c\u061b\u061f\u06d4\u2000-\u2bff\u3000-\u303f"
    r"\ufe00-\ufe0f\U0001f000-\U0001faff]+"
)
HAN = r"[\u3040-\u9fff]"
ARTICLE = r"(?:[\u0648\u0641\u0628\u0643]?\u0627\u0644|\u0644\u0644)"
LONGEST_WORD = 40


def without_marks(text: str) -> str:
    """Stored words and the keys of gaps both rest on this: a change needs a migration."""
    return re.sub(MARKS, "", unicodedata.normalize("NFKD", text))


def _words(text: str) -> str:
    """SQL for an array of a text's words."""

    def replace(text: str, pattern: str, by: str) -> str:
        return f"regexp_replace({text}, '{pattern}', '{by}', 'g')"

    bare = replace(f"lower(normalize(' ' || {text}, NFKD))", MARKS, "")
    plain = replace(bare, SEPARATORS, " ")
    # In a second copy each run of Chinese lacks its first character, so it splits into other pairs.
    shifted = replace(replace(plain, f" {ARTICLE}", " "), f"{HAN}({HAN}*)", r" \1")
    paired = replace(f"{plain} || {shifted}", f"{HAN}{HAN}?", r" \& ")
    return f"array_remove(string_to_array({paired}, ' '), '')"


def of_title() -> models.GeneratedField:
    template = f"array_to_tsvector({_words('title')})"
    words = models.Func(template=template, output_field=SearchVectorField())
    return models.GeneratedField(
        expression=words, output_field=SearchVectorField(), db_persist=True
    )


# SQL for the words of the turn that is named NEW.
OF_NEW = f"""array_to_tsvector(ARRAY(
        SELECT left(word, {LONGEST_WORD})
        FROM unnest({_words("left(NEW.question || ' ' || NEW.reply, 50000)")}) word
    ))"""

# The body of the trigger on turns. Only admins search visitors' turns, so those wait for a job.
OF_TURN = f"""
    INSERT INTO assistant_wording (turn_id, owner, words)
    SELECT NEW.id, user_id, {OF_NEW}
    FROM assistant_conversation WHERE id = NEW.conversation_id AND user_id IS NOT NULL
    ON CONFLICT (turn_id) DO UPDATE SET words = excluded.words;
    RETURN NULL;
"""
