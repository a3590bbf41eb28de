#include <array>

#include "base/text.h"
#include "tsql/grammar/grammar.h"
#include "tsql/parser.h"

namespace tarn::tsql {
namespace {

using engine::Comparison;
using engine::Form;
using scalar::Operation;
using syntax::ExpressionPtr;
using SubqueryKind = engine::Subquery::Kind;

template <typename Meaning, size_t size>
using SymbolTable = std::array<std::pair<std::string_view, Meaning>, size>;

constexpr SymbolTable<Comparison, 9> comparisons{{{"=", Comparison::Equal},
                                                  {"<>", Comparison::NotEqual},
                                                  {"!=", Comparison::NotEqual},
                                                  {"<", Comparison::Less},
                                                  {"<=", Comparison::LessOrEqual},
                                                  {"!>", Comparison::LessOrEqual},
                                                  {">", Comparison::Greater},
                                                  {">=", Comparison::GreaterOrEqual},
                                                  {"!<", Comparison::GreaterOrEqual}}};
constexpr SymbolTable<Operation, 5> additive{{{"+", Operation::Add},
                                              {"-", Operation::Subtract},
                                              {"&", Operation::BitAnd},
                                              {"|", Operation::BitOr},
                                              {"^", Operation::BitXor}}};
constexpr SymbolTable<std::string_view, 3> additive_functions{
    {{"||", "concat_operator"}, {"<<", "left_shift"}, {">>", "right_shift"}}};
constexpr SymbolTable<Operation, 3> multiplicative{
    {{"*", Operation::Multiply}, {"/", Operation::Divide}, {"%", Operation::Modulo}}};

template <typename Meaning, size_t size>
std::optional<Meaning> look_up(const SymbolTable<Meaning, size>& table, std::string_view text) {
  for (const auto& [symbol, meaning] : table) {
    if (symbol == text) return meaning;
  }
  return std::nullopt;
}

Comparison opposite(Comparison comparison) {
  switch (comparison) {
    case Comparison::Equal: return Comparison::NotEqual;
    case Comparison::Less: return Comparison::GreaterOrEqual;
    case Comparison::LessOrEqual: return Comparison::Greater;
    case Comparison::Greater: return Comparison::LessOrEqual;
    case Comparison::GreaterOrEqual: return Comparison::Less;
    default: return Comparison::Equal;
  }
}

const syntax::Literal null_literal{Value::null({})};

}  // namespace

std::optional<Operation> compound_assignment(const Token& token) {
  if (token.kind != Token::Kind::Symbol || token.text.substr(1) != "=") return std::nullopt;
  const std::string_view symbol = token.text.substr(0, 1);
  const std::optional<Operation> operation = look_up(additive, symbol);
  return operation ? operation : look_up(multiplicative, symbol);
}

void Grammar::Nesting::deepen() {
  if (++grammar_.depth_ > max_nesting) throw Error(messages::nested_too_deeply, max_nesting).at(grammar_.line());
}

ExpressionPtr Grammar::make(Node node, Expressions operands) const {
  const int at_line = operands.empty() ? line() : operands[0]->line;
  return std::make_shared<syntax::Expression>(syntax::Expression{std::move(node), std::move(operands), at_line});
}

ExpressionPtr Grammar::whole_expression() {
  ExpressionPtr result = disjunction();
  if (!at_end()) fail();
  return result;
}

ExpressionPtr Grammar::condition() { return need_condition(disjunction()); }
ExpressionPtr Grammar::value() { return need_value(sum()); }

ExpressionPtr Grammar::need_condition(ExpressionPtr expression) const {
  if (!expression->is_condition()) throw Error(messages::not_a_condition, near()).at(line());
  return expression;
}

ExpressionPtr Grammar::need_value(ExpressionPtr expression) const {
  if (expression->is_condition()) throw Error(messages::incorrect_syntax, near()).at(expression->line);
  return expression;
}

ExpressionPtr Grammar::connected(Form form, std::string_view word, ExpressionPtr (Grammar::*operand)()) {
  ExpressionPtr first = (this->*operand)();
  if (!at(word)) return first;
  Expressions operands{need_condition(std::move(first))};
  while (accept(word)) operands.push_back(need_condition((this->*operand)()));
  return make(form, std::move(operands));
}

ExpressionPtr Grammar::disjunction() { return connected(Form::Or, "or", &Grammar::conjunction); }
ExpressionPtr Grammar::conjunction() { return connected(Form::And, "and", &Grammar::negation); }

ExpressionPtr Grammar::negation() {
  if (!accept("not")) return predicate();
  Nesting nesting(*this);
  nesting.deepen();
  return make(Form::Not, {need_condition(negation())});
}

ExpressionPtr Grammar::predicate() {
  if (accept("exists")) return make(syntax::Subquery{SubqueryKind::Exists, parenthesized_query()});
  if (at("regexp_like") && at("(", 1)) unsupported("REGEXP_LIKE");
  ExpressionPtr left = sum();
  if (left->is_condition()) return left;
  // The two characters of an operator may stand apart.
  const bool is_split = at_any({"<", ">", "!"}) && at_any({"<", ">", "="}, 1);
  if (const auto found = look_up(comparisons, is_split ? std::string(peek().text).append(peek(1).text) : peek().text)) {
    advance();
    if (is_split) advance();
    return comparison(*found, std::move(left));
  }
  if (accept("is")) return is_test(std::move(left));
  const bool negated = at("not");
  if (!at_any({"between", "in", "like"}, negated ? 1 : 0)) return left;
  if (negated) advance();
  ExpressionPtr test = membership(std::move(left));
  return negated ? make(Form::Not, {std::move(test)}) : test;
}

ExpressionPtr Grammar::comparison(Comparison comparison, ExpressionPtr left) {
  if (accept_any({"any", "some"})) {
    return make(syntax::Subquery{SubqueryKind::Any, parenthesized_query(), comparison}, {std::move(left)});
  }
  if (accept("all")) {
    const syntax::Subquery counterexample{SubqueryKind::Any, parenthesized_query(), opposite(comparison)};
    return make(Form::Not, {make(counterexample, {std::move(left)})});
  }
  return make(comparison, {std::move(left), value()});
}

ExpressionPtr Grammar::is_test(ExpressionPtr left) {
  const bool negated = accept("not");
  if (accept_sequence({"distinct", "from"})) {
    return make(negated ? Comparison::Same : Comparison::Distinct, {std::move(left), value()});
  }
  expect("null");
  ExpressionPtr test = make(Form::IsNull, {std::move(left)});
  return negated ? make(Form::Not, {std::move(test)}) : test;
}

ExpressionPtr Grammar::membership(ExpressionPtr left) {
  Expressions operands{std::move(left)};
  if (accept("between")) {
    operands.push_back(value());
    expect("and");
    operands.push_back(value());
    return make(syntax::Between{}, std::move(operands));
  }
  if (accept("like")) {
    operands.push_back(value());
    const bool braced = at("{") && at("escape", 1) && accept("{");
    if (accept("escape")) operands.push_back(value());
    if (braced) expect("}");
    return make(syntax::Like{}, std::move(operands));
  }
  expect("in");
  if (at_parenthesized_query()) {
    return make(syntax::Subquery{SubqueryKind::Any, parenthesized_query()}, std::move(operands));
  }
  expect("(");
  do {
    operands.push_back(value());
  } while (accept(","));
  expect(")");
  return make(Form::In, std::move(operands));
}

ExpressionPtr Grammar::sum() {
  Nesting nesting(*this);
  nesting.deepen();
  for (ExpressionPtr left = product();; nesting.deepen()) {
    const auto operation = look_up(additive, peek().text);
    const auto function = look_up(additive_functions, peek().text);
    if (!operation && !function) return left;
    Expressions operands{need_value(std::move(left))};
    advance();
    operands.push_back(need_value(product()));
    left = operation ? make(syntax::Arithmetic{*operation}, std::move(operands))
                     : plain_call(std::string(*function), std::move(operands));
  }
}

ExpressionPtr Grammar::product() {
  Nesting nesting(*this);
  ExpressionPtr left = unary();
  while (const auto operation = look_up(multiplicative, peek().text)) {
    nesting.deepen();
    need_value(left);
    advance();
    left = make(syntax::Arithmetic{*operation}, {left, need_value(unary())});
  }
  return left;
}

ExpressionPtr Grammar::unary() {
  if (!at_any({"+", "-", "~"})) return postfix();
  Nesting nesting(*this);
  nesting.deepen();
  if (accept("~")) return make(syntax::Arithmetic{Operation::BitNot}, {need_value(unary())});
  // A sign binds less tightly than multiplication: 60 / -3 * 2 is 60 / -(3 * 2).
  const bool negate = advance().text == "-";
  ExpressionPtr operand = need_value(product());
  return negate ? make(syntax::Arithmetic{Operation::Negate}, {std::move(operand)}) : operand;
}

ExpressionPtr Grammar::postfix() {
  Nesting nesting(*this);
  for (ExpressionPtr operand = primary();; nesting.deepen()) {
    if (accept("collate")) {
      operand = make(syntax::Collate{identifier()}, {need_value(operand)});
    } else if (accept_sequence({"at", "time", "zone"})) {
      operand = plain_call("at_time_zone", {need_value(operand), need_value(primary())});
    } else if (at_xml_value(2) && accept_sequence({".", "value"})) {
      operand = xml_value(need_value(operand));
    } else {
      return operand;
    }
  }
}

ExpressionPtr Grammar::primary() {
  const int at_line = line();
  const auto leaf = [&](Node node) {
    return std::make_shared<syntax::Expression>(syntax::Expression{std::move(node), {}, at_line});
  };
  const Token::Kind kind = peek().kind;
  if (kind == Token::Kind::Number || kind == Token::Kind::Money || kind == Token::Kind::Binary || at_string()) {
    return leaf(syntax::Literal{literal_value(advance())});
  }
  if (kind == Token::Kind::Variable) return variable();
  if (at_name() && at("::", 1)) unsupported("methods of the type " + near());
  if (accept("null")) return leaf(null_literal);
  if (accept("case")) return case_expression();
  if (at_parenthesized_query()) return leaf(syntax::Subquery{SubqueryKind::Scalar, parenthesized_query()});
  if (accept("(")) {
    ExpressionPtr inner = disjunction();
    expect(")");
    return inner;
  }
  if (ExpressionPtr special = special_call()) return special;
  syntax::Name dotted = name();
  if (dotted.parts.size() > 1 && dotted.last() == "value" && at_xml_value(0)) {
    dotted.parts.pop_back();
    return xml_value(leaf(syntax::ColumnName{std::move(dotted)}));
  }
  // Without a semicolon, `SELECT x (SELECT 1)` is two statements.
  if (at("(") && !at_any({"select", "with"}, 1)) return call(std::move(dotted));
  return leaf(syntax::ColumnName{std::move(dotted)});
}

ExpressionPtr Grammar::variable() {
  if (peek().kind != Token::Kind::Variable) fail();
  std::string lowered = ascii_lower(peek().text);
  if (!lowered.starts_with("@@") && !declared_.contains(lowered)) {
    if (undeclared == nullptr || other_variables_.contains(lowered))
      throw Error(messages::undeclared_variable, peek().text).at(line());
    undeclared->emplace_back(peek().text);
  }
  ExpressionPtr result = make(syntax::Variable{std::move(lowered)});
  advance();
  return result;
}

ExpressionPtr Grammar::case_expression() {
  const bool has_input = !at("when");
  Expressions operands;
  if (has_input) operands.push_back(value());
  do {
    expect("when");
    operands.push_back(has_input ? value() : condition());
    expect("then");
    operands.push_back(value());
  } while (at("when"));
  operands.push_back(accept("else") ? value() : make(null_literal));
  expect("end");
  return make(syntax::Case{has_input}, std::move(operands));
}

ExpressionPtr Grammar::assigned_value(const ExpressionPtr& target) {
  if (std::get<syntax::Variable>(target->node).name.starts_with("@@")) fail();
  if (accept("=")) return value();
  const std::optional<Operation> operation = compound_assignment(peek());
  if (!operation) fail();
  advance();
  return make(syntax::Arithmetic{*operation}, {target, value()});
}

}  // namespace tarn::tsql
