#include <algorithm>

#include "base/text.h"
#include "tsql/grammar/grammar.h"

namespace tarn::tsql {
namespace {

using syntax::Query;
using syntax::QueryPtr;
using Set = std::vector<size_t>;
using Sets = std::vector<Set>;
using SetKind = syntax::SetOperation::Kind;

constexpr size_t max_grouping_sets = 4096;

void check_set_count(size_t count) {
  if (count > max_grouping_sets) throw Error(messages::too_many_grouping_sets, max_grouping_sets);
}

/// Each set on the left joined with each on the right.
Sets cross(Sets left, const Sets& right) {
  check_set_count(left.size() * right.size());
  Sets result;
  for (Set& first : left) {
    const size_t start = result.size();
    result.insert(result.end(), right.size() - 1, first);
    result.push_back(std::move(first));
    for (size_t i = 0; i < right.size(); ++i) std::ranges::copy(right[i], std::back_inserter(result[start + i]));
  }
  return result;
}

Sets roll_up(const Sets& levels) {
  check_set_count(levels.size() + 1);
  Sets result{{}};
  for (const Set& level : levels) result.push_back(cross({result.back()}, {level})[0]);
  std::ranges::reverse(result);
  return result;
}

Sets cube(const Sets& dimensions) {
  Sets result{{}};
  for (const Set& dimension : dimensions) result = cross(std::move(result), {dimension, {}});
  return result;
}

}  // namespace

int64_t as_of_timestamp(const std::string& text) {
  // Digits after the third would promise a precision that the log's timestamps lack.
  const size_t point = text.find('.');
  if (!text.empty() && (point == std::string::npos || text.find_last_of("0123456789") <= point + 3)) {
    try {
      const Value time = scalar::convert(Value::of(SqlType::varchar(), text), SqlType::of(TypeId::DateTimeOffset));
      if (text.find('-') == 4) return OffsetTime::unpack(time.integer()).utc_microseconds;
    } catch (const Error&) {
      throw Error(messages::invalid_as_of, text);
    }
  }
  throw Error(messages::invalid_as_of, text);
}

std::vector<syntax::CommonTable> Grammar::common_tables() {
  if (!accept("with")) return {};
  if (at("xmlnamespaces") && at("(", 1)) unsupported("XMLNAMESPACES");
  return list([&] {
    syntax::CommonTable table{.line = line()};
    table.name = identifier();
    table.column_aliases = optional_name_list();
    expect("as");
    table.query = parenthesized_query();
    return table;
  });
}

QueryPtr Grammar::query() {
  Nesting nesting(*this);
  nesting.deepen();
  std::vector<syntax::CommonTable> with = common_tables();
  Query result = set_operation(false);
  result.with = std::move(with);
  if (accept_sequence({"order", "by"})) {
    result.order_by = order_items();
    if (accept("offset")) {
      result.offset = value();
      if (!accept_any({"row", "rows"})) fail();
      if (accept_sequence({"fetch", "next"}) || accept_sequence({"fetch", "first"})) {
        result.fetch = value();
        if (!accept_any({"row", "rows"})) fail();
        expect("only");
      }
      const auto* simple = std::get_if<syntax::Select>(&result.body);
      if (simple != nullptr && simple->top) throw Error(messages::top_with_offset).at(line());
    }
  }
  QueryPtr rows = std::make_shared<Query>(std::move(result));
  return at("for") && at_any({"json", "xml", "browse"}, 1) ? document(std::move(rows)) : rows;
}

QueryPtr Grammar::parenthesized_query() {
  expect("(");
  QueryPtr result = query();
  expect(")");
  return result;
}

Query Grammar::set_operation(bool intersect_only) {
  Nesting nesting(*this);
  const auto operand = [&] { return intersect_only ? query_term() : set_operation(true); };
  const auto next_kind = [&]() -> std::optional<SetKind> {
    if (intersect_only) return accept("intersect") ? std::optional(SetKind::Intersect) : std::nullopt;
    if (accept("union")) return accept("all") ? SetKind::UnionAll : SetKind::Union;
    return accept("except") ? std::optional(SetKind::Except) : std::nullopt;
  };
  Query left = operand();
  std::optional<SetKind> previous;
  while (const std::optional<SetKind> kind = next_kind()) {
    // A run of unions stays flat, however long it is.
    if (kind != previous || *kind > SetKind::Union) nesting.deepen();
    if (kind != previous) {
      const int at_line = left.line;
      left = Query{.body = syntax::SetOperation{*kind, {std::make_shared<Query>(std::move(left))}}, .line = at_line};
    }
    std::get<syntax::SetOperation>(left.body).operands.push_back(std::make_shared<Query>(operand()));
    previous = kind;
  }
  return left;
}

Query Grammar::query_term() {
  const int at_line = line();
  if (at("(")) return {.body = parenthesized_query(), .line = at_line};
  return {.body = select(), .line = at_line};
}

syntax::Select Grammar::select() {
  syntax::Select result;
  expect("select");
  result.distinct = !accept("all") && accept("distinct");
  if (accept("top")) result.top = top();
  result.items = list([&] { return select_item(); });
  if (accept("into")) into_clause();
  if (accept("from")) result.from = from_clause();
  if (accept("where")) result.where = condition();
  if (accept_sequence({"group", "by"})) result.group_by = group_by();
  if (accept("having")) result.having = condition();
  const auto windows = [&] {
    if (!result.windows.empty() || !accept("window")) return;
    result.windows = list([&] {
      std::string window = identifier();
      expect("as");
      return syntax::NamedWindow{std::move(window), window_specification()};
    });
  };
  windows();
  if (accept("qualify")) result.qualify = condition();
  windows();
  return result;
}

syntax::Top Grammar::top() {
  if (!at("(") && peek().kind != Token::Kind::Number) fail();
  syntax::Top result{need_value(primary())};
  result.percent = accept("percent");
  result.with_ties = accept_sequence({"with", "ties"});
  return result;
}

syntax::SelectItem Grammar::select_item() {
  syntax::SelectItem item{.line = line()};
  if (accept("*")) return item;
  if (at("identity") || (at("=", 1) && at("identity", 2))) unsupported("the IDENTITY function; use ROW_NUMBER");
  size_t ahead = 0;
  while (ahead < 8 && (at_name(ahead) ? at(".", ahead + 1) : at(".", ahead))) ++ahead;
  if (ahead > 0 && at("*", ahead)) {
    item.star_qualifier = name(3);
    expect(".");
    expect("*");
    return item;
  }
  if (peek().kind == Token::Kind::Variable && (at("=", 1) || compound_assignment(peek(1)))) {
    const ExpressionPtr target = variable();
    item.variable = std::get<syntax::Variable>(target->node).name;
    item.expression = assigned_value(target);
  } else if ((at_name() || at_string()) && at("=", 1)) {
    item.alias = advance().unquoted();
    advance();
    item.expression = value();
  } else {
    item.expression = value();
    if (at("as") && at_string(1)) advance();
    item.alias = at_string() ? advance().unquoted() : optional_alias();
  }
  return item;
}

// OUTPUT, WINDOW and QUALIFY are not reserved, so they are aliases where no clause can follow them.
bool Grammar::at_contextual_clause() const {
  if (at_upkeep()) return true;
  if (at("copy")) return at("into", 1);
  if (at("window")) return at_name(1) && at("as", 2);
  if (!at_any({"qualify", "output"})) return false;
  const Token::Kind next = peek(1).kind;
  if (next == Token::Kind::Reserved) {
    return at_any({"not", "exists", "case", "null", "coalesce", "nullif", "convert", "try_convert"}, 1) ||
           (at_any({"left", "right"}, 1) && at("(", 2));
  }
  return next != Token::Kind::End && !at_any({",", ")", ";"}, 1);
}

std::string Grammar::optional_alias() {
  if (accept("as")) return identifier();
  return at_name() && !at(":", 1) && !at_contextual_clause() ? identifier() : std::string();
}

syntax::GroupBy Grammar::group_by() {
  syntax::GroupBy result{.sets = {{}}, .all = accept("all")};
  const bool at_key = (at_name() && !at_contextual_clause()) || (at("(") && !at_parenthesized_query()) ||
                      at_any({"case", "coalesce", "convert", "try_convert", "nullif", "left", "right", "-", "{"});
  if (result.all && !at_key) return result;
  try {
    do {
      const Sets element = grouping_element(result);
      result.sets = cross(std::move(result.sets), element);
    } while (accept(","));
    if (at("with") && at_any({"rollup", "cube"}, 1)) {
      if (result.sets.size() > 1) fail();
      Sets columns;
      for (const size_t key : result.sets[0]) columns.push_back({key});
      advance();
      result.sets = at("cube") ? cube(columns) : roll_up(columns);
      advance();
    }
  } catch (const Error& error) {
    throw error.at(line());
  }
  if (result.all && result.sets.size() > 1) unsupported("GROUP BY ALL with several grouping sets");
  return result;
}

Sets Grammar::grouping_element(syntax::GroupBy& group_by) {
  const bool is_cube = at("cube");
  if (accept_sequence({"rollup", "("}) || accept_sequence({"cube", "("})) {
    const Sets columns = list([&] { return grouping_columns(group_by); });
    expect(")");
    return is_cube ? cube(columns) : roll_up(columns);
  }
  if (!accept_sequence({"grouping", "sets", "("})) return {grouping_columns(group_by)};
  Sets result;
  do {
    const Sets element = grouping_element(group_by);
    result.insert(result.end(), element.begin(), element.end());
    check_set_count(result.size());
  } while (accept(","));
  expect(")");
  return result;
}

Set Grammar::grouping_columns(syntax::GroupBy& group_by) {
  const auto key = [&] {
    group_by.keys.push_back(value());
    return group_by.keys.size() - 1;
  };
  if (accept_sequence({"(", ")"})) return {};
  if (!at_parenthesized_list()) return {key()};
  expect("(");
  Set columns = list(key);
  expect(")");
  return columns;
}

syntax::SelectStatement Grammar::select_statement() {
  syntax::SelectStatement statement{query()};
  query_hints(statement);
  return statement;
}

void Grammar::query_hints(syntax::SelectStatement& statement) {
  if (!accept_sequence({"option", "("})) return;
  do {
    query_hint(statement);
  } while (accept(","));
  expect(")");
}

// A hint that only steers SQL Server's optimiser cannot change an answer, so it is accepted and has no effect.
void Grammar::query_hint(syntax::SelectStatement& statement) {
  const int at_line = line();
  const auto text = [&] { return string_literal(); };
  if (!statement.as_of && accept_sequence({"for", "timestamp", "as", "of"})) {
    try {
      statement.as_of = as_of_timestamp(text());
    } catch (const Error& error) {
      throw error.at(at_line);
    }
  } else if (accept("maxrecursion")) {
    const int64_t limit = unsigned_integer();
    if (limit > INT16_MAX) throw Error(messages::recursion_limit_too_large).at(at_line);
    statement.max_recursion = static_cast<int>(limit);
  } else if (accept_sequence({"label", "="})) {
    label_ = text();
  } else if (accept_any({"maxdop", "fast", "querytraceon"})) {
    unsigned_integer();
  } else if (accept_sequence({"use", "hint", "("})) {
    list(text);
    expect(")");
  } else if (accept_sequence({"use", "plan"})) {
    text();
  } else if (accept_any({"max_grant_percent", "min_grant_percent"})) {
    expect("=");
    value();
  } else if (accept("parameterization")) {
    if (!accept_any({"simple", "forced"})) fail();
  } else if (accept_sequence({"optimize", "for", "("})) {
    do {
      variable();
      if (accept("unknown")) continue;
      expect("=");
      value();
    } while (accept(","));
    expect(")");
  } else if (accept_sequence({"table", "hint", "("})) {
    name();
    while (accept(",")) table_hint();
    expect(")");
  } else if (at_any({"force", "disable"}) && at_any({"externalpushdown", "scaleoutexecution"}, 1)) {
    advance();
    advance();
  } else if (accept_any({"hash", "merge", "loop", "concat", "order"})) {
    if (!accept_any({"join", "group", "union"})) fail();
  } else if (accept("force")) {
    if (!accept("order") && !accept_sequence({"single", "node", "plan"}) && !accept_sequence({"distributed", "plan"})) {
      fail();
    }
  } else if (accept_any({"keep", "keepfixed", "robust"})) {
    expect("plan");
  } else if (!accept_any({"recompile", "no_performance_spool", "ignore_nonclustered_columnstore_index",
                          "disable_optimized_plan_forcing"}) &&
             !accept_sequence({"expand", "views"}) && !accept_sequence({"optimize", "for", "unknown"})) {
    unsupported("the query hint " + ascii_upper(near()) + " here");
  }
}

}  // namespace tarn::tsql
