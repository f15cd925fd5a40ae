-- What follows a change to an account, whether admin, an import, a script or SQL makes it.

-- On reopening too: a sign-in that raced with the closing must not come back to life.
CREATE FUNCTION assistant_end_access() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM assistant_session WHERE user_id = NEW.id;
    DELETE FROM knox_authtoken WHERE user_id = NEW.id;
    RETURN NULL;
END $$;

CREATE TRIGGER assistant_end_access AFTER UPDATE ON auth_user FOR EACH ROW
WHEN (OLD.is_active <> NEW.is_active) EXECUTE FUNCTION assistant_end_access();

-- Django stores "!" and random letters both for a password not chosen yet and for one taken
-- away. The second gets a mark, which assistant/accounts/rights.py reads.
CREATE FUNCTION assistant_password_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT starts_with(NEW.password, '!') THEN
        DELETE FROM axes_accessattempt WHERE username = NEW.username;
    ELSIF OLD.password <> '' AND NOT starts_with(NEW.password, '!disabled:') THEN
        NEW.password := '!disabled:' || substr(NEW.password, 2);
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER assistant_password_changed BEFORE UPDATE ON auth_user FOR EACH ROW
WHEN (OLD.password <> NEW.password) EXECUTE FUNCTION assistant_password_changed();
