"""What a SQL query does. A query counts as a read only if every node of its tree is known to be.

The server's dialect is not known, so the query is parsed in several. Dialects end strings and
comments in different places, and text that hides a second statement from one shows it to another.
"""

# English file: its words are matched against calls, and never shown.

import logging
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from sqlglot.expressions import Expr

MAX_CHARACTERS = 100_000

SqlVerb = Literal["INSERT", "UPDATE", "DELETE", "CREATE"]
# Why a query can be allowed only once.
SqlObstacle = Literal["several_statements", "nested_write", "function", "file", "other", "unparsed"]

_DIALECTS = ("postgres", "sqlite", "duckdb", "mysql", "tsql")
# Only these characters can make dialects disagree about where a string or a comment ends.
_QUOTING = re.compile(r"[\\$#`\[]|--|/\*|;\s*\S")
_FILE_NAME = re.compile(
    r"[/\\:*~]|\.(csv|tsv|txt|json\w*|ndjson|parquet|xlsx?|db|duckdb|ddb|sqlite3?|avro|gz|zst)$",
    re.IGNORECASE,
)
# These compute on values alone, and sqlglot has no node for them in some dialect.
_PURE_FUNCTIONS = frozenset(
    """date time datetime julianday unixepoch strftime strptime timediff total printf format instr
    typeof iif likely unlikely age now date_part date_trunc datediff make_date to_char to_date
    json_each json_tree json_array_length json_extract json_type json_valid json_agg jsonb_agg
    json_build_object jsonb_build_object json_group_array json_group_object list list_value len mode
    median quantile quantile_cont quantile_disc mean product histogram range generate_series
    char_length octet_length left right btrim pg_typeof pg_size_pretty pragma_table_info""".split()
)
# sqlglot has nodes for these, and they read files, advance sequences or call other services.
_IMPURE_FUNCTIONS = re.compile(r"Read|File|NextValue|^(AI|ML)|Predict|Generate(Text|Embedding)")
_READING_PRAGMA = re.compile(
    r"""\s*pragma\s+(table_x?info|index_list|index_x?info|foreign_key_list|table_list)
    \s*(\(\s*["']?\w+["']?\s*\))?\s*;?\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_SHOW = re.compile(r"\s*show\s+(all\s+)?(tables|databases|schemas)\s*;?\s*", re.IGNORECASE)
_EXPLAIN = re.compile(r"\s*explain\s+(query\s+plan\s+|analyze\s+)?", re.IGNORECASE)


class QueryEffect(NamedTuple):
    """A read has no verb and no obstacle. A write has a verb and its one table."""

    verb: SqlVerb | None = None
    table: str = ""
    obstacle: SqlObstacle | None = None
    every_row: bool = False  # an UPDATE or a DELETE without WHERE

    @property
    def reads_only(self) -> bool:
        return not (self.verb or self.obstacle)


@lru_cache(maxsize=64)
def effect_of(query: str) -> QueryEffect:
    if _READING_PRAGMA.fullmatch(query) or _SHOW.fullmatch(query):
        return QueryEffect()
    # MySQL runs what is in /*! ... */, and a driver may stop reading at a control character.
    if len(query) > MAX_CHARACTERS or re.search(r"/\*M?!|[\x00-\x08]|\r(?!\n)", query):
        return QueryEffect(obstacle="unparsed")
    if explain := _EXPLAIN.match(query):  # EXPLAIN ANALYZE runs the statement.
        query = query[explain.end() :]
    ambiguous = bool(_QUOTING.search(query))
    effects = []
    for dialect in _DIALECTS:
        effect = _effect_in(query, dialect)
        if effect and not ambiguous:
            return effect
        effects += [effect] if effect else []
    if not effects:
        return QueryEffect(obstacle="unparsed")
    if blocked := next((effect for effect in effects if effect.obstacle), None):
        return blocked
    return effects[0] if len(set(effects)) == 1 else QueryEffect(obstacle="unparsed")


def _effect_in(query: str, dialect: str) -> QueryEffect | None:
    """The query's effect in one dialect, or None if it is not valid there."""
    import sqlglot
    from sqlglot import exp

    # sqlglot logs the text of each statement that it does not know.
    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    try:
        parsed = sqlglot.parse(query, dialect)
    except Exception:  # Odd input also raises errors that are not sqlglot's own.
        # A server may run the statements before the one that it cannot read.
        return QueryEffect(obstacle="several_statements") if _splits(query, dialect) else None
    statements = [item for item in parsed if item and not isinstance(item, exp.Semicolon)]
    if len(statements) != 1:
        return QueryEffect(obstacle="several_statements" if statements else "unparsed")
    if isinstance(statements[0], exp.Alias):  # sqlglot takes any two unknown words for one.
        return None
    effect = _statement_effect(statements[0])
    obstacles = (_obstacle(node) for node in statements[0].walk() if node is not statements[0])
    if not effect.obstacle and (obstacle := next(filter(None, obstacles), None)):
        return QueryEffect(obstacle=obstacle)
    return effect


def _splits(query: str, dialect: str) -> bool:
    from sqlglot import Dialect, TokenType
    from sqlglot.errors import TokenError

    try:
        tokens = Dialect.get_or_raise(dialect).tokenize(query)
    except TokenError:
        return bool(re.search(r";\s*\S", query))
    return any(token.token_type == TokenType.SEMICOLON for token in tokens[:-1])


def _statement_effect(statement: "Expr") -> QueryEffect:
    from sqlglot import exp

    if isinstance(statement, exp.Query | exp.Values | exp.Describe | exp.Summarize | exp.Pivot):
        names_file = isinstance(statement.this, exp.Literal)
        return QueryEffect(obstacle="file" if names_file else None)
    verbs: dict[type, SqlVerb] = {
        exp.Insert: "INSERT",
        exp.Update: "UPDATE",
        exp.Delete: "DELETE",
        exp.Create: "CREATE",
    }
    verb, arguments = verbs.get(type(statement)), statement.args
    target = statement.this.this if isinstance(statement.this, exp.Schema) else statement.this
    # These forms replace rows or tables, or change more than the one table.
    does_more = any(map(arguments.get, ("replace", "overwrite", "alternative", "tables")))
    conflict = arguments.get("conflict")
    if (
        not verb
        or not isinstance(target, exp.Table)
        or does_more
        or target.args.get("joins")
        or (conflict and conflict.expressions)
        or (verb == "CREATE" and arguments.get("kind") not in ("TABLE", "VIEW"))
        or (verb == "CREATE" and statement.find(exp.VirtualProperty, exp.EngineProperty))
        or (verb == "UPDATE" and target.name.lower() == "or")
    ):
        return QueryEffect(obstacle="other")
    table = ".".join(part.name for part in target.parts).lower()
    where = arguments.get("where")
    picks_rows = bool(where and where.find(exp.Column))  # `WHERE 1 = 1` picks none out.
    return QueryEffect(verb, table, None, verb in ("UPDATE", "DELETE") and not picks_rows)


def _obstacle(node: "Expr") -> SqlObstacle | None:
    from sqlglot import exp

    if isinstance(
        node, exp.DML | exp.DDL | exp.Drop | exp.Alter | exp.Command | exp.Into | exp.Lock
    ):
        return "nested_write"
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
        pure = node.name.lower() in _PURE_FUNCTIONS and not isinstance(node.parent, exp.Dot)
        return None if pure else "function"
    if isinstance(node, exp.Func) and _IMPURE_FUNCTIONS.search(type(node).__name__):
        return "function"
    # DuckDB reads a file that stands where a table would.
    if isinstance(node, exp.Table):
        name = ".".join(part.name for part in node.parts if not isinstance(part, exp.Func))
        return "file" if _FILE_NAME.search(name) or name.startswith(".") else None
    return None
