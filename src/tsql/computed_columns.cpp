#include "tsql/computed_columns.h"

#include "tsql/binding/binding.h"
#include "tsql/parser.h"

namespace tarn::tsql {

engine::ExpressionPtr bind_computation(const catalog::Table& table, const catalog::Column& column,
                                       Environment& environment) {
  static const scalar::Settings defaults;
  const auto varies = [&] {
    return Error(messages::unsupported,
                 "computed columns that use the time, chance, the session or a user's function, as '" + column.name +
                     "' does; put it in a view");
  };
  const syntax::ExpressionPtr written = parse_expression(column.computed.value().expression);
  if (std::vector<std::string> variables; !is_formula(*written, environment, variables)) throw varies();

  Binding binding(environment, std::nullopt, 0, defaults);
  binding.coercion.collation = environment.collation_of(table.entry);
  Scope outermost;
  Scope scope(&outermost);
  ScopeTable& row = scope.tables.emplace_back();
  for (engine::ColumnId id = 0; const catalog::Column& other : table.columns) {
    const SqlType& type = other.declared_type();
    row.columns.push_back({other.name, {id++, type.collated(type.collation), other.nullable}});
  }
  const engine::ExpressionPtr value = binding.expression(*written, scope).expression;
  if (engine::contains(*value, [](const engine::Expression& part) {
        const auto* kernel = std::get_if<scalar::KernelPtr>(&part.node);
        return kernel != nullptr && !(*kernel)->deterministic;
      })) {
    throw varies();
  }
  return engine::replace(value, [&](const engine::ExpressionPtr& part) -> engine::ExpressionPtr {
    const std::optional<engine::ColumnId> id = engine::bare_column(*part);
    if (!id) return nullptr;
    const catalog::Column& input = table.columns[*id];
    if (input.computed) throw Error(messages::computed_from_computed, input.name, column.name);
    if (!input.declared) return part;
    return binding.coercion.convert({engine::column_reference({*id, input.type, input.nullable})}, part->type);
  });
}

}  // namespace tarn::tsql
