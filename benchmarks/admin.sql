-- The turns from `first` to `last`, at their worst for admin: all from the last month, each in a conversation
-- of its own with a tool call, and four in ten unanswered, nearly all in different words.
SELECT setseed(0);
CREATE TEMPORARY TABLE seeds ON COMMIT DROP AS
SELECT n, gen_random_uuid() AS id, now() - (1 - n::float / %(total)s) * interval '29 days' AS at,
    CASE WHEN n / 5 %% 5 < 2 THEN (SELECT min(id) FROM auth_user) + n %% 500 END AS user_id,
    (ARRAY['What are the opening hours of shop ', 'Comment déclarer la note de frais ',
        'Сколько дней отпуска в филиале ', 'ما هي سياسة الإرجاع للطلب ', '怎么申请退货订单 '])[1 + n %% 5]
        || CASE WHEN n %% 11 = 0 THEN n %% 7 ELSE n END || '?' AS question,
    -- Sixty words of 30,000, the common ones as common as in a language.
    CASE WHEN n %% 10 = 0 THEN 'Opening hours: ' ELSE 'The answer: ' END || (
        SELECT string_agg(left(md5(floor(30000 ^ random())::text), 6), ' ') FROM generate_series(n, n + 59)
    ) AS prose,
    random() AS luck
FROM generate_series(%(first)s, %(last)s) n;

INSERT INTO assistant_conversation (id, user_id, title, lang, created_at, updated_at)
SELECT id, user_id, question, (ARRAY['en', 'fr', 'ru', 'ar', 'zh'])[1 + n %% 5], at, at FROM seeds;

INSERT INTO assistant_turn (
    conversation_id, created_at, status, question, spoken, reply, html, steps, sources, actions,
    paused, prompt_version, first_word_ms, rating, comment, author
)
SELECT id, at, CASE WHEN luck > 0.98 THEN 'unavailable' ELSE 'answered' END, question, false,
    prose, '<p>' || prose || '</p>',
    jsonb_build_array(jsonb_build_object(
        'tool', 'search_knowledge', 'args', jsonb_build_object('query', question), 'ok', true,
        'result', jsonb_build_object('passages', passages)
    )),
    CASE WHEN luck > 0.4 THEN passages ELSE '[]' END, '[]', '', 1, 400 + 2000 * random() ^ 4,
    CASE WHEN n %% 9 = 0 THEN 1 WHEN n %% 37 = 0 THEN -1 END, '', ''
FROM seeds, jsonb_build_array(
    jsonb_build_object('n', 1, 'title', 'Handbook', 'url', null, 'content', prose)
) passages;

-- What saving each turn would write. Triggers count these into tallies and gaps.
INSERT INTO assistant_digest (
    turn_id, conversation_id, created_at, staff, sourced, degraded, rating, first_word_ms, topic, gap_id
)
SELECT turn.id, seeds.id, at, user_id IS NOT NULL, luck > 0.4 AND luck <= 0.98, luck > 0.98,
    rating, first_word_ms, topic,
    CASE WHEN luck <= 0.4 OR rating < 0 AND luck <= 0.98
        THEN abs(hashtextextended(topic, (user_id IS NOT NULL)::int)) END
FROM seeds JOIN assistant_turn turn ON turn.conversation_id = seeds.id,
    lower(rtrim(seeds.question, '?')) topic;

INSERT INTO assistant_toolcall (
    id, created_at, turn_id, user_id, username, tool, args, sensitive, summary, outcome, duration_ms
)
SELECT gen_random_uuid(), at, turn.id, user_id, coalesce(username, ''), 'search_knowledge',
    jsonb_build_object('query', seeds.question), false, '', 'ok', 20 * luck
FROM seeds JOIN assistant_turn turn ON turn.conversation_id = seeds.id
LEFT JOIN auth_user ON auth_user.id = user_id;

INSERT INTO assistant_usage (day, account, model, feature, assistant, prompt, output, thoughts)
SELECT at::date, account, model, (ARRAY['chat', 'chat', 'voice'])[1 + n %% 3], 1,
    900 * count(*), 120 * count(*), 200 * count(*)
FROM seeds, unnest(CASE WHEN user_id IS NULL THEN ARRAY['visitors', 'address:' || n]
    ELSE ARRAY['user:' || user_id] END) account,
    unnest(ARRAY['gemini-3.8-flash', 'gemini-embedding-2']) model
WHERE model LIKE '%%flash' OR account NOT LIKE 'address:%%'
GROUP BY 1, 2, 3, 4 ON CONFLICT DO NOTHING;
