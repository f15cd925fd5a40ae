-- Notes what is hidden, whoever hides it, and forgets it only when that is shown again.
-- `knowledge/visibility.py` applies these notes to imports.

CREATE FUNCTION knowledge_restrict(file text, how text, name text, body text, hash bigint)
RETURNS void LANGUAGE sql AS $$
    INSERT INTO knowledge_restriction (source, kind, title, content, fingerprint, state)
    VALUES (file, how, name, body, hash, 'present')
    ON CONFLICT (source, kind, fingerprint) DO UPDATE SET state = 'present';
$$;

CREATE FUNCTION knowledge_lift(file text, how text, hash bigint) RETURNS void LANGUAGE sql AS $$
    DELETE FROM knowledge_restriction WHERE (source, kind, fingerprint) = (file, how, hash);
    -- Someone has looked at what the imports held back: new text is no longer suspect.
    UPDATE knowledge_restriction SET state = 'settled'
    WHERE (source, kind, state) = (file, how, 'missing') AND hash <> 0;
$$;

CREATE FUNCTION knowledge_restrict_document() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.audience = 'public' AND NEW.audience = 'staff' THEN
        PERFORM knowledge_restrict(NEW.source, 'staff', '', NULL, 0);
    ELSIF OLD.audience = 'staff' AND NEW.audience = 'public' THEN
        PERFORM knowledge_lift(NEW.source, 'staff', 0);
    END IF;
    IF NOT NEW.enabled THEN
        PERFORM knowledge_restrict(NEW.source, 'disabled', '', NULL, 0);
    ELSIF NOT OLD.enabled THEN
        PERFORM knowledge_lift(NEW.source, 'disabled', 0);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER restrict_document AFTER UPDATE ON knowledge_document FOR EACH ROW
WHEN (NEW.source IS NOT NULL AND (NEW.audience, NEW.enabled) <> (OLD.audience, OLD.enabled))
EXECUTE FUNCTION knowledge_restrict_document();

-- A fragment that is reworded and shown in one go leaves its former text restricted.
CREATE FUNCTION knowledge_restrict_fragment() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    file text := (SELECT source FROM knowledge_document WHERE id = NEW.document_id);
    how text;
    hidden boolean;
    was_hidden boolean;
BEGIN
    FOR how, hidden, was_hidden IN
        SELECT * FROM (VALUES ('staff', NEW.withheld AND NOT NEW.note, OLD.withheld AND NOT OLD.note),
                              ('disabled', NOT NEW.enabled, NOT OLD.enabled)) AS kinds
        WHERE file IS NOT NULL
    LOOP
        IF hidden THEN
            PERFORM knowledge_restrict(file, how, NEW.title, NEW.content, NEW.fingerprint);
            -- So does one that is reworded and hidden in one go.
            IF NOT was_hidden THEN
                PERFORM knowledge_restrict(file, how, OLD.title, OLD.content, OLD.fingerprint);
            END IF;
        ELSIF was_hidden THEN
            PERFORM knowledge_lift(file, how, NEW.fingerprint);
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE TRIGGER restrict_new_fragment AFTER INSERT ON ai_knowledge FOR EACH ROW
WHEN ((NEW.withheld AND NOT NEW.note) OR NOT NEW.enabled)
EXECUTE FUNCTION knowledge_restrict_fragment();

CREATE TRIGGER restrict_fragment AFTER UPDATE ON ai_knowledge FOR EACH ROW
WHEN ((NEW.withheld, NEW.enabled, NEW.fingerprint) <> (OLD.withheld, OLD.enabled, OLD.fingerprint))
EXECUTE FUNCTION knowledge_restrict_fragment();

-- An edited document keeps its digest, which tells whether its file has changed since.
CREATE OR REPLACE FUNCTION knowledge_leave_file() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        UPDATE knowledge_document SET edited = true WHERE id = NEW.document_id AND NOT edited;
    ELSIF TG_OP = 'DELETE' THEN
        UPDATE knowledge_document SET digest = ''
        WHERE id IN (SELECT document_id FROM gone) AND NOT edited;
    ELSE
        UPDATE knowledge_document SET digest = '';
    END IF;
    RETURN NULL;
END $$;
