#include "base/text.h"
#include "tsql/grammar/grammar.h"

namespace tarn::tsql {
namespace {

using syntax::TableReference;
using syntax::TableReferencePtr;
using JoinKind = engine::Join::Kind;

TableReferencePtr join(syntax::JoinedTables joined) {
  const int line = joined.left->line;
  return std::make_shared<TableReference>(TableReference{.node = std::move(joined), .line = line});
}

}  // namespace

TableReferencePtr Grammar::from_clause() {
  Nesting nesting(*this);
  TableReferencePtr tables = joined_tables();
  while (accept(",")) {
    nesting.deepen();
    tables = join({.left = tables, .right = joined_tables()});
  }
  return tables;
}

std::optional<JoinKind> Grammar::join_kind() {
  if (accept("join")) return JoinKind::Inner;
  if (!at_any({"inner", "left", "right", "full"})) return std::nullopt;
  const JoinKind kind = at("inner")   ? JoinKind::Inner
                        : at("left")  ? JoinKind::Left
                        : at("right") ? JoinKind::Right
                                      : JoinKind::Full;
  advance();
  if (kind != JoinKind::Inner) accept("outer");
  accept_any({"hash", "merge", "loop", "remote", "reduce", "replicate", "redistribute"});
  expect("join");
  return kind;
}

TableReferencePtr Grammar::joined_tables() {
  Nesting nesting(*this);
  nesting.deepen();
  for (TableReferencePtr left = table_primary();; nesting.deepen()) {
    if (accept_sequence({"cross", "join"})) {
      left = join({.left = left, .right = table_primary()});
    } else if (accept_sequence({"cross", "apply"})) {
      left = join({JoinKind::Inner, true, left, table_primary()});
    } else if (accept_sequence({"outer", "apply"})) {
      left = join({JoinKind::Left, true, left, table_primary()});
    } else if (at_any({"pivot", "unpivot"})) {
      left = pivoted(left);
    } else if (const std::optional<JoinKind> kind = join_kind()) {
      // In `a JOIN b JOIN c ON x ON y`, the right side is itself a join.
      TableReferencePtr right = joined_tables();
      expect("on");
      left = join({*kind, false, left, std::move(right), condition()});
    } else {
      return left;
    }
  }
}

TableReferencePtr Grammar::table_primary() {
  TableReference table{.line = line()};
  const auto row = [&](ExpressionPtr (Grammar::*item)()) {
    expect("(");
    Expressions values = at(")") ? Expressions() : list([&] { return (this->*item)(); });
    expect(")");
    return values;
  };
  if (at("(") && at_any({"insert", "update", "delete", "merge"}, 1))
    unsupported("a statement's OUTPUT as a table; use OUTPUT INTO");
  if (at("changetable") && at("(", 1)) unsupported("CHANGETABLE");
  if (at_parenthesized_query()) {
    table.node = syntax::DerivedTable{parenthesized_query()};
  } else if (accept_sequence({"(", "values"})) {
    table.node = syntax::ValuesTable{list([&] {
      if (at(")", 1)) fail();
      return row(&Grammar::value);
    })};
    expect(")");
  } else if (accept("(")) {
    TableReferencePtr inner = joined_tables();
    expect(")");
    return inner;
  } else if (accept_sequence({"{", "oj"})) {
    TableReferencePtr inner = joined_tables();
    expect("}");
    return inner;
  } else if (at("openjson") && at("(", 1)) {
    table.node = open_json();
  } else if (accept("openrowset")) {
    table.node = open_rowset();
  } else if (at_any({"openquery", "opendatasource", "openxml"})) {
    unsupported(ascii_upper(peek().text));
  } else if (peek().kind == Token::Kind::Variable) {
    table.node = syntax::NamedTable{table_name()};
  } else if (syntax::Name object = name(); at("(") && !at_table_hint(1) && !at_any({"select", "with"}, 1)) {
    table.node = syntax::TableFunction{std::move(object), row(&Grammar::argument)};
  } else {
    table.node = syntax::NamedTable{std::move(object)};
    if (at("for") && at("system_time", 1)) unsupported("FOR SYSTEM_TIME; use OPTION (FOR TIMESTAMP AS OF '...')");
  }

  table.alias = optional_alias();
  if (std::holds_alternative<syntax::NamedTable>(table.node)) {
    table_hints();
  } else if (!table.alias.empty()) {
    if (!at_parenthesized_query()) table.column_aliases = optional_name_list();
  } else if (!std::holds_alternative<syntax::TableFunction>(table.node) &&
             !std::holds_alternative<syntax::OpenJson>(table.node) &&
             !std::holds_alternative<syntax::OpenRowset>(table.node)) {
    fail();
  }
  if (at("tablesample")) unsupported("TABLESAMPLE");
  return std::make_shared<TableReference>(std::move(table));
}

// These ask for locks or access paths. A reader of a snapshot has use for neither, and its answer is the same.
bool Grammar::at_table_hint(size_t ahead) const {
  return at_any({"nolock",       "readuncommitted", "readcommitted", "readcommittedlock", "repeatableread",
                 "serializable", "snapshot",        "holdlock",      "readpast",          "rowlock",
                 "paglock",      "tablock",         "tablockx",      "updlock",           "xlock",
                 "nowait",       "noexpand",        "forcescan",     "forceseek",         "index"},
                ahead);
}

void Grammar::table_hint() {
  if (!at_table_hint(0)) throw Error(messages::unknown_hint, near()).at(line());
  const bool takes_index = at_any({"index", "forceseek"});
  const bool needs_index = at("index");
  advance();
  if (!takes_index || (!needs_index && !at("("))) return;
  const auto index = [&] {
    if (peek().kind == Token::Kind::Number) return std::to_string(unsigned_integer());
    std::string index_name = identifier();
    if (!needs_index) optional_name_list();
    return index_name;
  };
  if (accept("=") && !at("(")) {
    index();
    return;
  }
  expect("(");
  list(index);
  expect(")");
}

void Grammar::table_hints() {
  if (!accept_sequence({"with", "("}) && !(at_table_hint(1) && accept("("))) return;
  do {
    table_hint();
    accept(",");
  } while (!accept(")"));
}

}  // namespace tarn::tsql
