-- The rules of knowledge that hold whoever writes: admin, an import, or plain SQL.

-- Searches read the vector of every candidate: keep it in the row.
ALTER TABLE ai_knowledge ALTER embedding SET STORAGE PLAIN, SET (toast_tuple_target = 8160);

CREATE FUNCTION knowledge_forget_vector() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.embedding := NULL;
    NEW.embedding_model := '';
    NEW.indexed_for := '';
    NEW.error := '';
    RETURN NEW;
END $$;

CREATE TRIGGER forget_vector BEFORE UPDATE ON ai_knowledge FOR EACH ROW
WHEN ((NEW.title, NEW.content) <> (OLD.title, OLD.content)
      OR (NEW.embedding IS NULL AND OLD.embedding IS NOT NULL))
EXECUTE FUNCTION knowledge_forget_vector();

-- A fragment is never more visible than its document.
CREATE FUNCTION knowledge_check_fragment() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    parent record;
BEGIN
    NEW.searchable := NEW.enabled;
    IF NEW.document_id IS NOT NULL THEN
        -- The lock waits for a change of the document's audience that is under way.
        SELECT audience, enabled INTO parent
        FROM knowledge_document WHERE id = NEW.document_id FOR SHARE;
        NEW.searchable := NEW.enabled AND parent.enabled IS TRUE;
        IF parent.audience = 'public' THEN
            NEW.withheld := NEW.audience = 'staff';
        ELSE
            NEW.audience := 'staff';
        END IF;
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER check_fragment
BEFORE INSERT OR UPDATE OF audience, enabled, searchable, document_id
ON ai_knowledge FOR EACH ROW EXECUTE FUNCTION knowledge_check_fragment();

CREATE FUNCTION knowledge_follow_document() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE ai_knowledge SET audience = CASE WHEN withheld THEN 'staff' ELSE NEW.audience END
    WHERE document_id = NEW.id;
    RETURN NULL;
END $$;

CREATE TRIGGER follow_document AFTER UPDATE ON knowledge_document FOR EACH ROW
WHEN ((NEW.audience, NEW.enabled) <> (OLD.audience, OLD.enabled))
EXECUTE FUNCTION knowledge_follow_document();

-- An import must not overwrite a reworded fragment, nor skip a file whose fragments have gone.
CREATE FUNCTION knowledge_leave_file() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        UPDATE knowledge_document SET edited = true WHERE id = NEW.document_id AND NOT edited;
    ELSIF TG_OP = 'DELETE' THEN
        UPDATE knowledge_document SET digest = '' WHERE id IN (SELECT document_id FROM gone);
    ELSE
        UPDATE knowledge_document SET digest = '';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER reworded AFTER UPDATE OF title, content ON ai_knowledge FOR EACH ROW
WHEN ((NEW.title, NEW.content) <> (OLD.title, OLD.content)) EXECUTE FUNCTION knowledge_leave_file();

CREATE TRIGGER deleted AFTER DELETE ON ai_knowledge REFERENCING OLD TABLE AS gone
EXECUTE FUNCTION knowledge_leave_file();

CREATE TRIGGER emptied AFTER TRUNCATE ON ai_knowledge EXECUTE FUNCTION knowledge_leave_file();

-- Bumping the version at once would lock its row until commit, and a long import would block every
-- edit. So statements leave a note, and the version moves as their transaction commits.
CREATE TABLE knowledge_change (
    transaction xid8 DEFAULT pg_current_xact_id(),
    texts boolean,
    PRIMARY KEY (transaction, texts)
);

CREATE FUNCTION knowledge_note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO knowledge_change (texts) VALUES (TG_ARGV[0] = 'texts') ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER note_texts
AFTER INSERT OR DELETE OR TRUNCATE OR UPDATE OF id, title, content, audience, enabled, document_id
ON ai_knowledge EXECUTE FUNCTION knowledge_note_change('texts');

CREATE TRIGGER note_other AFTER UPDATE OF embedding, url, page
ON ai_knowledge EXECUTE FUNCTION knowledge_note_change('other');

CREATE TRIGGER note_document AFTER UPDATE ON knowledge_document FOR EACH ROW
WHEN ((NEW.title, NEW.url) <> (OLD.title, OLD.url)) EXECUTE FUNCTION knowledge_note_change('other');

CREATE FUNCTION knowledge_bump_version() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    -- Should the row be lost, it starts again from a number that no process has seen.
    fresh bigint := extract(epoch FROM clock_timestamp()) * 1000;
BEGIN
    INSERT INTO knowledge_version AS version (id, number, texts) VALUES (1, fresh, fresh)
    ON CONFLICT (id) DO UPDATE
    SET number = version.number + 1, texts = version.texts + NEW.texts::int;
    DELETE FROM knowledge_change WHERE (transaction, texts) = (NEW.transaction, NEW.texts);
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER bump_version AFTER INSERT ON knowledge_change
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION knowledge_bump_version();

INSERT INTO knowledge_version (id) VALUES (1);
