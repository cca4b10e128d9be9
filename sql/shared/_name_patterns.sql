-- summary: Matching a name against a user's glob.

-- A name such as `step[DECODE]` matches itself, though a glob would read its brackets otherwise.
CREATE MACRO _is_named_like(name, pattern) AS name = pattern OR name GLOB pattern;
