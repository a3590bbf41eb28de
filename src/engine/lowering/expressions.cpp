#include <algorithm>
#include <cmath>

#include "base/interruption.h"
#include "base/overloaded.h"
#include "base/override.h"
#include "engine/lowering/long_disjunctions.h"
#include "engine/lowering/lowerer.h"
#include "engine/messages.h"
#include "scalar/operators.h"

namespace tarn::engine {
namespace {

/// A plan may use one subplan many times, so its size as text can be exponential in the size of the query.
constexpr size_t max_lowered_nodes = 5'000'000;

std::string joined(std::span<const Sql> parts, std::string_view separator) {
  std::string text;
  for (const Sql& part : parts) text.append(&part == parts.data() ? "" : separator).append(part.text);
  return text;
}

/// Gives the results one form, and returns the facts that hold for all of them.
Facts unify(const std::vector<Sql*>& results, const SqlType& type) {
  Facts all = results[0]->facts;
  for (const Sql* result : results) all.include(result->facts);
  for (Sql* result : results) result->text = in_form(*result, type, all);
  return all;
}

}  // namespace

void Lowerer::spend() {
  if (++spent_ > max_lowered_nodes) throw Error(messages::too_complex);
  allow_interruption();
}

Sql Lowerer::expression(const Expression& expression) {
  spend();
  return std::visit(
      Overloaded{
          [&](ColumnId id) { return column(id); },
          [&](const Value& value) { return constant(value); },
          [&](const scalar::KernelPtr& kernel) { return call(kernel, expression); },
          [&](Comparison how) { return Sql{comparison(how, *expression.operands[0], *expression.operands[1])}; },
          [&](Form how) { return form(how, expression); },
          [&](const Subquery& inner) { return subquery(inner, expression); },
      },
      expression.node);
}

std::vector<Sql> Lowerer::expressions(std::span<const ExpressionPtr> list) {
  std::vector<Sql> lowered;
  lowered.reserve(list.size());
  for (const ExpressionPtr& item : list) lowered.push_back(expression(*item));
  return lowered;
}

Sql Lowerer::column(ColumnId id) {
  Facts& facts = facts_.at(id);
  if (const auto unread = unread_facts_.extract(id)) {
    const ColumnFacts stored = database_.column_facts(*unread.mapped().table, unread.mapped().position);
    if (stored.digits) facts.bound = std::min(facts.bound, std::pow(10.0, *stored.digits));
    facts.no_trailing_space = stored.no_trailing_space;
    facts.no_control_character = stored.no_control_character;
  }
  return {column_name(id), facts};
}

Sql Lowerer::constant(const Value& value) {
  Facts facts{.no_trailing_space = true, .no_control_character = true};
  Value held = value;
  if (!value.is_null() && value.type.storage() == Storage::Bytes) {
    const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
    facts.no_trailing_space = !value.bytes().ends_with(' ');
    facts.no_control_character = std::ranges::none_of(value.bytes(), is_control);
  } else if (const auto* stored = std::get_if<Int128>(&value.content)) {
    facts.bound = std::max(1.0, std::abs(static_cast<double>(*stored)));
  }
  if (is_scaled(value.type)) {
    facts.wide = !fits_narrow(facts.bound, value.type.scale);
    held.type = SqlType::decimal(facts.wide ? SqlType::max_precision : SqlType::max_narrow_precision, value.type.scale);
  }
  const std::string type = sql_type_name(held.type);
  if (value.is_null()) return {cast("NULL", type), facts};
  result_.parameters.push_back(std::move(held));
  return {fmt::format("CAST(${} AS {})", result_.parameters.size(), type), facts};
}

Sql Lowerer::form(Form form, const Expression& expression) {
  if (const ExpressionPtr regrouped = regrouped_if_long(expression)) return this->expression(*regrouped);
  std::vector<Sql> operands = expressions(expression.operands);
  switch (form) {
    case Form::And: return {fmt::format("({})", joined(operands, " AND "))};
    case Form::Or: return {fmt::format("({})", joined(operands, " OR "))};
    case Form::Not: return {fmt::format("(NOT {})", operands[0].text)};
    case Form::IsNull: return {fmt::format("({} IS NULL)", operands[0].text)};
    case Form::In:
      for (Sql& operand : operands) operand.text = equality_key(operand, expression.operands[0]->type);
      return {fmt::format("({} IN ({}))", operands[0].text, joined(std::span(operands).subspan(1), ", "))};
    default: break;
  }

  std::vector<Sql*> results;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (form != Form::Case || i % 2 == 1 || i + 1 == operands.size()) results.push_back(&operands[i]);
  }
  const Facts facts = unify(results, expression.type);
  if (form == Form::Coalesce) return {fmt::format("COALESCE({})", joined(operands, ", ")), facts};
  if (form == Form::Case) {
    std::string text = "CASE";
    for (size_t i = 0; i + 1 < operands.size(); i += 2) {
      text += fmt::format(" WHEN {} THEN {}", operands[i].text, operands[i + 1].text);
    }
    return {fmt::format("{} ELSE {} END", text, operands.back().text), facts};
  }

  const std::string_view function = form == Form::Greatest ? "greatest" : "least";
  if (!scalar::ordering_key(expression.type)) return {fmt::format("{}({})", function, joined(operands, ", ")), facts};
  for (Sql& operand : operands) operand.text = keyed(operand, expression.type, facts);
  return {fmt::format("struct_extract({}({}), 'value')", function, joined(operands, ", ")), facts};
}

Sql Lowerer::subquery(const Subquery& subquery, const Expression& expression) {
  const Override correlated(outer_columns_, subquery.outer_columns);
  if (subquery.kind == Subquery::Kind::Any) return {quantified(subquery, *expression.operands[0])};
  const Block rows = block(*subquery.relation);
  if (subquery.kind == Subquery::Kind::Exists) return {fmt::format("(EXISTS ({}))", rows.select("1"))};
  Sql value = column(subquery.relation->columns[0].id);
  value.facts.trimmed.clear();
  return {fmt::format("({})", rows.select(value.text)), value.facts};
}

}  // namespace tarn::engine
