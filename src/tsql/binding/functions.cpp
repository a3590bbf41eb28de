#include <algorithm>
#include <array>

#include "scalar/functions.h"
#include "tsql/binding/binding.h"

// Calls of scalar functions. Those declared here choose among their arguments, so they cannot be kernels, which
// evaluate all of them.
namespace tarn::tsql {
namespace {

using engine::ExpressionPtr;
using engine::Form;
using Arguments = std::span<const Typed>;

constexpr size_t many = 254;

Typed choose_among(Form form, const Coercion& coercion, Arguments arguments) {
  const SqlType type = scalar::common_type(operands_of(arguments));
  if (form != Form::Coalesce) require_sortable(type);
  std::vector<ExpressionPtr> converted;
  for (const Typed& argument : arguments) converted.push_back(coercion.convert(argument, type));
  return {engine::choice(form, std::move(converted), type)};
}

Typed coalesce(const Coercion& coercion, Arguments arguments) {
  if (std::ranges::all_of(operands_of(arguments), &scalar::Operand::is_null_literal)) {
    throw Error(messages::coalesce_of_nulls);
  }
  return choose_among(Form::Coalesce, coercion, arguments);
}

Typed is_null(const Coercion& coercion, Arguments arguments) {
  if (arguments[0].operand().is_null_literal()) return {arguments[1].expression};
  const SqlType& type = arguments[0].type();
  const ExpressionPtr fallback = coercion.convert(arguments[1], type);
  const ExpressionPtr result = engine::choice(Form::Coalesce, {arguments[0].expression, fallback}, type);
  if (!arguments[0].expression->json) return {result};
  // `ISNULL((SELECT ... FOR JSON PATH), '[]')` is still JSON.
  const Value* text = engine::constant_value(*fallback);
  const bool is_empty = text != nullptr && !text->is_null() && (text->bytes() == "[]" || text->bytes() == "{}");
  return {is_empty || fallback->json ? engine::as_json(result) : result};
}

Typed null_if(const Coercion& coercion, Arguments arguments) {
  if (arguments[0].operand().is_null_literal()) throw Error(messages::nullif_of_null);
  const SqlType& type = arguments[0].type();
  const ExpressionPtr equal = coercion.compare(engine::Comparison::Equal, arguments[0], arguments[1]);
  return {engine::choice(Form::Case, {equal, engine::constant(Value::null(type)), arguments[0].expression}, type)};
}

Typed choose(const Coercion& coercion, Arguments arguments) {
  const SqlType type = scalar::common_type(operands_of(arguments.subspan(1)));
  const ExpressionPtr index = coercion.convert(arguments[0], SqlType::of(TypeId::Int));
  std::vector<ExpressionPtr> branches;
  for (size_t i = 1; i < arguments.size(); ++i) {
    branches.push_back(engine::compare(engine::Comparison::Equal, index, engine::constant(Value::of(TypeId::Int, i))));
    branches.push_back(coercion.convert(arguments[i], type));
  }
  branches.push_back(engine::constant(Value::null(type)));
  return {engine::choice(Form::Case, std::move(branches), type)};
}

struct ChoosingFunction {
  std::string_view name;
  size_t min_arguments, max_arguments;
  Typed (*bind)(const Coercion&, Arguments);
};

constexpr auto choosing_functions = std::to_array<ChoosingFunction>({
    {"choose", 2, many, choose},
    {"coalesce", 2, 65535, coalesce},
    {"greatest", 1, many, [](const Coercion& c, Arguments a) { return choose_among(Form::Greatest, c, a); }},
    {"isnull", 2, 2, is_null},
    {"least", 1, many, [](const Coercion& c, Arguments a) { return choose_among(Form::Least, c, a); }},
    {"nullif", 2, 2, null_if},
});

Typed date_part(const syntax::Expression& written, std::string_view function) {
  const auto* word = std::get_if<syntax::ColumnName>(&written.node);
  if (word == nullptr) throw Error(messages::invalid_date_part, function);
  return {engine::constant(Value::of(SqlType::varchar(128), word->name.to_string()))};
}

}  // namespace

void check_argument_count(std::string_view function, size_t count, size_t min, size_t max) {
  if (count >= min && count <= max) return;
  if (min == max) throw Error(messages::wrong_argument_count, function, min);
  throw Error(messages::wrong_argument_range, function, min, max);
}

std::vector<Typed> Binding::every_column(const Scope& scope) {
  std::vector<Typed> columns;
  for (const ScopeTable& table : scope.tables) {
    for (const Output& output : table.columns) {
      uses_.push_back({output.column.id, scope.depth});
      columns.push_back({engine::column_reference(output.readable())});
    }
  }
  if (columns.empty()) throw Error(messages::star_without_table);
  return columns;
}

Typed Binding::function(const syntax::FunctionCall& call, const syntax::Expression& expression, Scope& scope) {
  if (std::optional<Typed> result = file_function(call, expression, scope)) return *result;
  if (call.name.parts.size() > 1) return user_function(call, expression, scope);
  if (std::optional<Typed> result = rows_function(call, expression, scope)) return *result;

  const std::string& name = call.name.last();
  const std::span<const syntax::ExpressionPtr> written = expression.operands;
  const auto check = [&](size_t min_arguments, size_t max_arguments) {
    if (call.over) throw Error(messages::not_a_window_function, name);
    if (call.star) throw Error(messages::incorrect_syntax, "*");
    if (call.distinct || call.ignore_nulls || !call.within_group.empty()) {
      throw Error(messages::clause_not_allowed, name, "DISTINCT, WITHIN GROUP or a NULLS clause");
    }
    check_argument_count(name, written.size(), min_arguments, max_arguments);
  };

  if (const auto* found = std::ranges::find(choosing_functions, name, &ChoosingFunction::name);
      found != choosing_functions.end()) {
    check(found->min_arguments, found->max_arguments);
    return found->bind(coercion, expressions(written, scope));
  }
  if (const scalar::Function* found = scalar::find_function(name)) {
    if (call.star && !call.over && name.ends_with("checksum")) {
      const std::vector<Typed> columns = every_column(scope);
      return coercion.call(found->resolve(operands_of(columns), coercion.settings()), columns);
    }
    check(found->min_arguments, found->max_arguments);
    std::vector<Typed> arguments = expressions(written.subspan(found->takes_date_part ? 1 : 0), scope);
    if (name == "char" && !coercion.collation.has(Collation::Utf8))
      arguments.push_back({engine::constant(Value::of(TypeId::Int, 1252))});
    if (found->takes_date_part) arguments.insert(arguments.begin(), date_part(*written[0], name));
    return coercion.call(found->resolve(operands_of(arguments), coercion.settings()), arguments);
  }
  if (const std::optional<CallableFunction> found = environment_.find_function(name)) {
    check(found->min_arguments, found->max_arguments);
    const std::vector<Typed> arguments = expressions(written, scope);
    return coercion.call(found->resolve(operands_of(arguments)), arguments);
  }
  throw Error(messages::unknown_function, name);
}

}  // namespace tarn::tsql
