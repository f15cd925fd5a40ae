-- Keeps the tables of assistant/models/digests.py in step with assistant_turn.

-- Without case, accents, Arabic vowel marks and tatweel, or compatibility forms.
CREATE FUNCTION assistant_fold(text) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN lower(regexp_replace(normalize($1, NFKD), '[\u0300-\u036f\u0640\u064b-\u065f\u0670]', '', 'g'));

-- The same, with each run of spaces, punctuation and emoji as one space.
CREATE FUNCTION assistant_normalise(text) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN btrim(regexp_replace(
    assistant_fold($1),
    '[\u0001-/:-@\[-`{-\u00bf\u060c\u061b\u061f\u06d4\u2000-\u2bff\u3000-\u303f\ufe00-\ufe0f\U0001f000-\U0001faff]+',
    ' ', 'g'
));

-- Whether a normalised question holds nothing but greetings, thanks and the like.
CREATE FUNCTION assistant_is_small_talk(text) RETURNS boolean IMMUTABLE PARALLEL SAFE
RETURN length($1) <= 80 AND $1 || ' ' ~ assistant_fold(
    '^(('
    'hi+|hello+|hey+|yo|hi there|hello there|hey there|good (morning|afternoon|evening|night|day)|'
    'thanks?|thank you|thx|ty|many thanks|cheers|a lot|(so|very) much|for (the|your) help|again|'
    'ok+|okay|yes|yeah|yep|no|nope|sure|please|sorry|great|good|nice|cool|perfect|awesome|fine|'
    'got it|i see|that s all|that helps|never mind|bye|goodbye|see you( later| soon)?|lol|(ha)+h?|'
    'have a (nice|good|great) day|how are you( doing)?( today)?|how s it going|what s up|test|'
    'testing|who are you|are you (there|a bot|a robot|human)|what( i| )s your name|what can you do|'

    'bonjour|bonsoir|salut|coucou|allô|merci( beaucoup| bien)?|pour (ton|votre) aide|oui|non|'
    'd accord|super|parfait|génial|très bien|pardon|s il (te|vous) plaît|svp|au revoir|à bientôt|'
    'bonne (journée|soirée|nuit)|(comment )?ça va|comment (vas tu|allez vous)|qui (es tu|êtes vous)|'

    'hola|buen(os|as)( días| tardes| noches)?|buen día|(muchas |mil )?gracias|por (tu|su|la) ayuda|'
    'sí|vale|de acuerdo|genial|perfecto|muy bien|por favor|adiós|chao|hasta (luego|pronto|mañana)|'
    'qué tal|cómo estás?|quién eres|'

    'привет|здравствуй(те)?|добрый (день|вечер)|доброе утро|спасибо|большое|за помощь|благодарю|'
    'да|нет|ок|хорошо|отлично|понятно|ладно|пожалуйста|пока|до свидания|как дела|кто (ты|вы)|'
    '(ты|вы) кто|'

    'сайн (байна )?уу|сайн байцгаана уу|сайнуу|(өглөөний|өдрийн|оройн) мэнд|мэнд|(маш )?(их )?баярлалаа|'
    'баярла(а|сан)|тийм|үгүй|за|ойлголоо|зүгээр|уучлаарай|баяртай|юу байна|сонин юу байна|'
    '(чи|та) хэн бэ|sain (baina |bna )?uu|bayarlalaa|'

    'مرحبا|أهلا|وسهلا|هلا|سلام|السلام عليكم|وعليكم السلام|ورحمة الله|وبركاته|صباح (الخير|النور)|'
    'مساء (الخير|النور)|شكرا|جزيلا|لك|لكم|نعم|لا|حسنا|تمام|ممتاز|من فضلك|مع السلامة|وداعا|'
    'إلى اللقاء|كيف (حالك|الحال)|من أنت'
    ') |('
    '[你您]好|嗨|哈[喽啰]|(早上|上午|下午|晚上)好|[早晚]安|在吗|(谢谢|多谢|感谢)[你您]?|非常|的帮助|'
    '好的?|是的?|不是?|嗯|明白|知道了|再见|拜拜|[你您]是谁|哈哈|[吗啊呀啦了]'
    ') ?)+$'
);

CREATE FUNCTION assistant_digest_of(turn assistant_turn) RETURNS SETOF assistant_digest STABLE
LANGUAGE plpgsql AS $$
DECLARE
    digest assistant_digest;
    unanswered boolean := turn.status IN ('answered', 'truncated', 'quoted', 'handed_off')
        AND turn.sources = '[]' AND turn.actions = '[]'
        AND NOT turn.steps @? '$[*] ? (@.ok == true && @.tool != "search_knowledge")';
BEGIN
    IF turn.status = 'person' THEN RETURN; END IF;
    digest.turn_id := turn.id;
    digest.conversation_id := turn.conversation_id;
    digest.created_at := turn.created_at;
    digest.rating := turn.rating;
    digest.first_word_ms := turn.first_word_ms;
    digest.topic := assistant_normalise(turn.question);
    digest.degraded := turn.status IN ('unavailable', 'capped', 'rejected');
    digest.sourced := turn.sources <> '[]' AND NOT digest.degraded;
    digest.staff := NOT EXISTS (
        SELECT FROM assistant_conversation WHERE id = turn.conversation_id AND user_id IS NULL
    );
    IF (unanswered OR turn.rating < 0) AND NOT digest.degraded
        AND digest.topic <> '' AND NOT assistant_is_small_talk(digest.topic)
    THEN
        digest.gap_id := hashtextextended(digest.topic, digest.staff::int) & ~(1::bigint << 63);
    END IF;
    RETURN NEXT digest;
END $$;

-- Once for each statement, so that a bulk write touches each counter once. A session keeps its
-- plans: without the setting, one made while a table was small would scan it for good.
CREATE FUNCTION assistant_digest_turns() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off AS $$
DECLARE
    gone assistant_digest[];
    came assistant_digest[];
BEGIN
    IF TG_OP <> 'INSERT' THEN
        WITH deleted AS (
            DELETE FROM assistant_digest d WHERE turn_id = ANY (ARRAY(SELECT id FROM old_turns))
            RETURNING d
        ) SELECT array_agg(d) INTO gone FROM deleted;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        came := ARRAY(SELECT d FROM new_turns t, assistant_digest_of(t) d);
        INSERT INTO assistant_digest SELECT * FROM unnest(came);

        INSERT INTO assistant_tally AS t (quarter, staff, questions, sourced, degraded, liked, disliked)
        SELECT date_bin('15 minutes', created_at, 'epoch'), staff, sum(sign),
            sum(sign * sourced::int), sum(sign * degraded::int),
            sum(sign * (rating > 0 IS TRUE)::int), sum(sign * (rating < 0 IS TRUE)::int)
        FROM (SELECT 1 AS sign, * FROM unnest(came) UNION ALL SELECT -1, * FROM unnest(gone)) changes
        GROUP BY 1, 2 ORDER BY 1, 2
        ON CONFLICT (quarter, staff) DO UPDATE SET
            questions = t.questions + excluded.questions,
            sourced = t.sourced + excluded.sourced,
            degraded = t.degraded + excluded.degraded,
            liked = t.liked + excluded.liked,
            disliked = t.disliked + excluded.disliked;
    END IF;

    INSERT INTO assistant_gap AS g (id, staff, asked, disliked, last_at)
    SELECT gap_id, staff, sum(sign), sum(sign * (rating < 0 IS TRUE)::int),
        coalesce(max(created_at) FILTER (WHERE sign > 0), 'epoch')
    FROM (SELECT 1 AS sign, * FROM unnest(came) UNION ALL SELECT -1, * FROM unnest(gone)) changes
    WHERE gap_id IS NOT NULL GROUP BY 1, 2 ORDER BY 1
    ON CONFLICT (id) DO UPDATE SET
        asked = g.asked + excluded.asked,
        disliked = g.disliked + excluded.disliked,
        last_at = greatest(g.last_at, excluded.last_at),
        state = CASE WHEN g.state = 'answered' AND excluded.last_at > g.closed_at
            THEN 'open' ELSE g.state END;
    IF gone IS NOT NULL THEN
        DELETE FROM assistant_gap
        WHERE id = ANY (ARRAY(SELECT gap_id FROM unnest(gone))) AND asked <= 0;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER digest_inserted AFTER INSERT ON assistant_turn
REFERENCING NEW TABLE AS new_turns EXECUTE FUNCTION assistant_digest_turns();
CREATE TRIGGER digest_updated AFTER UPDATE ON assistant_turn
REFERENCING OLD TABLE AS old_turns NEW TABLE AS new_turns EXECUTE FUNCTION assistant_digest_turns();
CREATE TRIGGER digest_deleted AFTER DELETE ON assistant_turn
REFERENCING OLD TABLE AS old_turns EXECUTE FUNCTION assistant_digest_turns();

UPDATE assistant_turn SET status = status;  -- digests those already stored
