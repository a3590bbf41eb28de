#include <algorithm>

#include "tsql/grammar/grammar.h"
#include "tsql/routine_messages.h"
#include "tsql/shaping_messages.h"

namespace tarn::tsql {
namespace {

using syntax::ExpressionPtr;
using syntax::MergeClause;
using syntax::RowAction;

void check_clause_order(std::span<const MergeClause> earlier, const MergeClause& clause) {
  for (const MergeClause& other : earlier) {
    if (other.when != clause.when) continue;
    if (!other.condition) throw Error(messages::merge_clause_unreachable);
    if (other.action.kind == clause.action.kind) throw Error(messages::merge_action_repeated);
  }
}

}  // namespace

bool Grammar::at_modification() const {
  size_t ahead = 0;
  // Each common table expression is a name, perhaps a column list, AS and a query.
  for (bool more = at("with"); more; more = at(",", ahead)) {
    ahead = after_parentheses(ahead + 2);
    if (!at("as", ahead)) return false;
    ahead = after_parentheses(ahead + 1);
  }
  return at_any({"insert", "update", "delete", "merge"}, ahead) && !at_any({"bulk", "statistics"}, ahead + 1);
}

syntax::Modification Grammar::modification() {
  syntax::Modification statement{.with = common_tables()};
  const bool merges = at("merge");
  statement.action.kind = at("update")   ? RowAction::Kind::Update
                          : at("delete") ? RowAction::Kind::Delete
                                         : RowAction::Kind::Insert;
  const bool inserts = at("insert");
  advance();
  if (accept("top")) statement.top = top();
  if (inserts || merges) accept("into");
  if (statement.action.kind == RowAction::Kind::Delete) accept("from");

  syntax::TableReference target{.line = line()};
  target.node = syntax::NamedTable{table_name()};
  if (at("with")) table_hints();
  if (merges && !at("using")) target.alias = optional_alias();
  statement.target = std::make_shared<syntax::TableReference>(std::move(target));

  if (merges) {
    merge_body(statement);
  } else if (inserts) {
    insert_body(statement);
  } else {
    if (statement.action.kind == RowAction::Kind::Update) statement.action = set_list();
    statement.outputs = output_clauses();
    if (accept("from")) statement.from = from_clause();
    if (at("where") && at("current", 1)) unsupported("WHERE CURRENT OF");
    if (accept("where")) statement.condition = condition();
    if (at("qualify")) throw Error(messages::qualify_in_modification).at(line());
  }

  syntax::SelectStatement hints;
  query_hints(hints);
  if (hints.as_of) unsupported("FOR TIMESTAMP AS OF in a statement that changes rows");
  statement.max_recursion = hints.max_recursion;
  return statement;
}

std::vector<syntax::Name> Grammar::target_columns() {
  if (!at("(") || at_parenthesized_query()) return {};
  advance();
  auto names = list([&] { return name(); });
  expect(")");
  return names;
}

ExpressionPtr Grammar::value_or_default() { return accept("default") ? nullptr : value(); }

std::vector<Grammar::Expressions> Grammar::inserted_rows() {
  if (accept_sequence({"default", "values"})) return {{}};
  expect("values");
  return list([&] {
    expect("(");
    Expressions row = list([&] { return value_or_default(); });
    expect(")");
    return row;
  });
}

void Grammar::insert_body(syntax::Modification& statement) {
  statement.action.columns = target_columns();
  statement.outputs = output_clauses();
  if (const int at_line = line(); accept_any({"exec", "execute"})) {
    if (!statement.outputs.empty()) throw Error(messages::output_with_execute).at(at_line);
    statement.call = std::make_shared<syntax::Statement>(execute(), at_line);
  } else if (at_any({"values", "default"})) {
    statement.action.rows = inserted_rows();
  } else {
    statement.query = query();
  }
}

RowAction Grammar::set_list() {
  RowAction action{.kind = RowAction::Kind::Update, .rows = {{}}};
  expect("set");
  do {
    if (peek().kind == Token::Kind::Variable) unsupported("assigning a variable in UPDATE");
    const ExpressionPtr column = make(syntax::ColumnName{action.columns.emplace_back(name())});
    const std::optional<scalar::Operation> operation = compound_assignment(peek());
    if (at("(") && action.columns.back().parts.size() > 1) unsupported("the method " + action.columns.back().last());
    if (!operation && !at("=")) fail();
    advance();
    action.rows[0].push_back(operation ? make(syntax::Arithmetic{*operation}, {column, value()}) : value_or_default());
  } while (accept(","));
  return action;
}

void Grammar::merge_body(syntax::Modification& statement) {
  expect("using");
  statement.from = joined_tables();
  expect("on");
  statement.condition = condition();
  do {
    const int at_line = line();
    expect("when");
    MergeClause clause;
    if (accept_sequence({"not", "matched", "by", "source"})) {
      clause.when = MergeClause::When::NotMatchedBySource;
    } else if (accept_sequence({"not", "matched"})) {
      clause.when = MergeClause::When::NotMatchedByTarget;
      accept_sequence({"by", "target"});
    } else {
      expect("matched");
    }
    if (accept("and")) clause.condition = condition();
    expect("then");
    if (at("insert") != (clause.when == MergeClause::When::NotMatchedByTarget)) {
      throw Error(messages::merge_action_misplaced, near()).at(line());
    }
    if (accept("insert")) {
      clause.action = {RowAction::Kind::Insert, target_columns(), inserted_rows()};
      if (clause.action.rows.size() > 1) fail();
    } else if (accept("update")) {
      clause.action = set_list();
    } else {
      expect("delete");
      clause.action.kind = RowAction::Kind::Delete;
    }
    try {
      check_clause_order(statement.clauses, clause);
    } catch (const Error& error) {
      throw error.at(at_line);
    }
    statement.clauses.push_back(std::move(clause));
  } while (at("when"));
  statement.outputs = output_clauses();
}

std::vector<syntax::OutputClause> Grammar::output_clauses() {
  std::vector<syntax::OutputClause> clauses;
  while (clauses.size() < 2 && (clauses.empty() || clauses[0].into) && accept("output")) {
    syntax::OutputClause& clause = clauses.emplace_back(list([&] { return select_item(); }));
    if (std::ranges::any_of(clause.items, [](const syntax::SelectItem& item) { return !item.variable.empty(); }))
      fail();
    if (clauses.size() > 1 || !accept("into")) continue;
    clause.into = table_name();
    clause.into_columns = target_columns();
  }
  return clauses;
}

}  // namespace tarn::tsql
