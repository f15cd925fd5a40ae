"""A question's topic, which is its text in a normal form, and whether that is only small talk."""

import re

from assistant.models.words import without_marks

# Spaces, punctuation, symbols and emoji.
SEPARATORS = re.compile(
    r"[\x00-/:-@\[-`{-\xbf\u060c\u061b\u061f\u06d4\u2000-\u2bff\u3000-\u303f\ufe00-\ufe0f"
    r"\U0001f000-\U0001faff]+"
)
LONGEST_SMALL_TALK = 80
SPACED_PHRASES = (
    # English
    "hi+|hello+|hey+|yo|hi there|hello there|hey there|good (morning|afternoon|evening|night|day)|"
    "thanks?|thank you|thx|ty|many thanks|cheers|a lot|(so|very) much|for (the|your) help|again|"
    "ok+|okay|yes|yeah|yep|no|nope|sure|please|sorry|great|good|nice|cool|perfect|awesome|fine|"
    "got it|i see|that s all|that helps|never mind|bye|goodbye|see you( later| soon)?|lol|(ha)+h?|"
    "have a (nice|good|great) day|how are you( doing)?( today)?|how s it going|what s up|test|"
    "testing|who are you|are you (there|a bot|a robot|human)|what( i| )s your name|"
    "what can you do|"
    # French
    "bonjour|bonsoir|salut|coucou|allô|merci( beaucoup| bien)?|pour (ton|votre) aide|oui|non|"
    "d accord|super|parfait|génial|très bien|pardon|s il (te|vous) plaît|svp|au revoir|à bientôt|"
    "bonne (journée|soirée|nuit)|(comment )?ça va|comment (vas tu|allez vous)|"
    "qui (es tu|êtes vous)|"
    # Spanish
    "hola|buen(os|as)( días| tardes| noches)?|buen día|(muchas |mil )?gracias|por (tu|su|la) ayuda|"
    "sí|vale|de acuerdo|genial|perfecto|muy bien|por favor|adiós|chao|hasta (luego|pronto|mañana)|"
    "qué tal|cómo estás?|quién eres|"
    # Russian
    "привет|здравствуй(те)?|добрый (день|вечер)|доброе утро|спасибо|большое|за помощь|благодарю|"
    "да|нет|ок|хорошо|отлично|понятно|ладно|пожалуйста|пока|до свидания|как дела|кто (ты|вы)|"
    "(ты|вы) кто|"
    # Mongolian
    "сайн (байна )?уу|сайн байцгаана уу|сайнуу|(өглөөний|өдрийн|оройн) мэнд|мэнд|"
    "(маш )?(их )?баярлалаа|баярла(а|сан)|тийм|үгүй|за|ойлголоо|зүгээр|уучлаарай|баяртай|"
    "юу байна|сонин юу байна|(чи|та) хэн бэ|sain (baina |bna )?uu|bayarlalaa|"
    # Arabic
    "مرحبا|أهلا|وسهلا|هلا|سلام|السلام عليكم|وعليكم السلام|ورحمة الله|وبركاته|صباح (الخير|النور)|"
    "مساء (الخير|النور)|شكرا|جزيلا|لك|لكم|نعم|لا|حسنا|تمام|ممتاز|من فضلك|مع السلامة|وداعا|"
    "إلى اللقاء|كيف (حالك|الحال)|من أنت"
)
CHINESE_PHRASES = (
    "[你您]好|嗨|哈[喽啰]|(早上|上午|下午|晚上)好|[早晚]安|在吗|(谢谢|多谢|感谢)[你您]?|非常|的帮助|"
    "好的?|是的?|不是?|嗯|明白|知道了|再见|拜拜|[你您]是谁|哈哈|[吗啊呀啦了]"
)


def _fold(text: str) -> str:
    bare = without_marks(text)
    return bare.replace("Σ", "σ").lower()  # `lower` alone spells a final sigma differently


PHRASE = re.compile(_fold(f"(?:{SPACED_PHRASES}) |(?:{CHINESE_PHRASES}) ?"))


def normalise(question: str) -> str:
    """Without case, accents or punctuation. Stored gaps are keyed by this: a change splits them."""
    return SEPARATORS.sub(" ", _fold(question)).strip(" ")


def only_chats(message: str) -> bool:
    """`is_small_talk`, for a message as it was written."""
    return is_small_talk(normalise(message))


def is_small_talk(topic: str) -> bool:
    """Whether a normalised question holds nothing but greetings, thanks and the like."""
    text = f"{topic} "
    if len(topic) > LONGEST_SMALL_TALK or not PHRASE.match(text):
        return False
    # Phrases overlap, so repeating the pattern with `+` would backtrack exponentially.
    boundaries = [0]
    for end in range(1, len(text) + 1):
        if any(PHRASE.fullmatch(text, start, end) for start in boundaries):
            boundaries.append(end)
    return boundaries[-1] == len(text)
