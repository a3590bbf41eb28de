#include <algorithm>
#include <unordered_set>

#include "base/overloaded.h"
#include "tsql/binding/binding.h"

// The FROM clause.
namespace tarn::tsql {
namespace {

using engine::ExpressionPtr;
using JoinKind = engine::Join::Kind;

void require_distinct_names(const std::vector<ScopeTable>& left, const std::vector<ScopeTable>& right,
                            Collation collation) {
  for (const ScopeTable& second : right) {
    for (const ScopeTable& first : left) {
      if (!same_name(first.name, second.name, collation) || first.name.empty()) continue;
      if (first.schema.empty() && second.schema.empty()) throw Error(messages::duplicate_alias, first.name);
      if (first.schema.empty() || second.schema.empty() ||
          (first.schema == second.schema && first.database == second.database)) {
        throw Error(messages::duplicate_table, first.name);
      }
    }
  }
}

void make_nullable(std::span<ScopeTable> tables) {
  for (ScopeTable& table : tables) {
    for (Output& output : table.columns) output.column.nullable = true;
    for (Output& output : table.file_columns) output.column.nullable = true;
  }
}

engine::Series series(std::span<const Typed> arguments, const Coercion& coercion) {
  check_argument_count("generate_series", arguments.size(), 2, 3);
  for (const Typed& argument : arguments) {
    if (!argument.type().is_integer()) {
      throw Error(messages::unsupported, "GENERATE_SERIES over " + std::string(type_name(argument.type().id)));
    }
  }
  const SqlType type{TypeId::BigInt};
  const auto number = [&](int value) { return engine::constant(Value::of(type, value)); };
  engine::Series result{coercion.convert(arguments[0], type), coercion.convert(arguments[1], type)};
  if (arguments.size() == 2) {
    const ExpressionPtr descends = engine::compare(engine::Comparison::Greater, result.start, result.stop);
    result.step = engine::choice(engine::Form::Case, {descends, number(-1), number(1)}, type);
  } else {
    result.step = guarded(coercion.convert(arguments[2], type), "series_step", [](const Value& step) {
      if (step.integer() == 0) throw Error(messages::invalid_argument_value, 0, 3, "generate_series");
    });
  }
  return result;
}

engine::Split split(std::span<const Typed> arguments, const Coercion& coercion) {
  check_argument_count("string_split", arguments.size(), 2, 3);
  const SqlType& type = arguments[0].type();
  if (!type.is_text() && !arguments[0].operand().is_null_literal()) {
    throw Error(messages::invalid_argument_type, type_name(type.id), 1, "string_split");
  }
  const ExpressionPtr empty = engine::constant(Value::of(SqlType::nvarchar(), std::string()));
  const ExpressionPtr separator =
      engine::choice(engine::Form::Coalesce, {coercion.convert(arguments[1], empty->type), empty}, empty->type);
  return {coercion.convert(arguments[0], SqlType::nvarchar()), guarded(separator, "separator", [](const Value& text) {
            if (utf16_length(text.bytes()) != 1) throw Error(messages::split_separator);
          })};
}

bool wants_ordinal(std::span<const Typed> arguments) {
  if (arguments.size() < 3) return false;
  const Value* flag = arguments[2].constant();
  if (flag == nullptr || (!flag->type.is_integer() && flag->type.id != TypeId::Bit)) {
    throw Error(messages::invalid_argument_type, type_name(arguments[2].type().id), 3, "string_split");
  }
  if (!flag->is_null() && flag->integer() != 0 && flag->integer() != 1) {
    throw Error(messages::invalid_argument_value, scalar::display(*flag), 3, "string_split");
  }
  return engine::is_true(*flag);
}

}  // namespace

void Binding::name_outputs(std::vector<Output>& outputs, const std::vector<std::string>& names,
                           const std::string& table, const Message& unnamed, const Message& repeated) const {
  if (!names.empty() && names.size() < outputs.size()) throw Error(messages::too_few_column_names, table);
  if (names.size() > outputs.size()) throw Error(messages::too_many_column_names, table);
  std::unordered_set<std::string> seen;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!names.empty()) outputs[i].name = names[i];
    if (outputs[i].name.empty()) throw Error(unnamed, i + 1, table);
    if (!seen.insert(equality_form(outputs[i].name, coercion.collation)).second) {
      throw Error(repeated, outputs[i].name, table);
    }
  }
}

BoundTables Binding::under_name(BoundQuery query, ScopeTable names, bool is_target) const {
  names.columns = std::move(query.outputs);
  for (Output& output : names.columns) output.column.type = coercion.collated(output.column.type);
  names.is_target = is_target;
  return {query.relation, {std::move(names)}, query.round, is_target ? query.target : std::nullopt};
}

BoundTables Binding::tables(const syntax::TableReference& reference, Scope& outer) {
  const bool is_target = std::ranges::count(target_path_, &reference) > 0;
  const auto aliased = [&](BoundQuery bound) {
    name_outputs(bound.outputs, reference.column_aliases, reference.alias);
    return under_name(std::move(bound), {reference.alias}, is_target);
  };
  try {
    return std::visit(
        Overloaded{
            [&](const syntax::NamedTable& table) { return named_table(table.name, reference.alias, is_target); },
            [&](const syntax::DerivedTable& table) { return aliased(query(*table.query, outer, Placement::Nested)); },
            [&](const syntax::ValuesTable& table) { return aliased(values(table, outer)); },
            [&](const syntax::TableFunction& function) { return aliased(table_function(function, outer)); },
            [&](const syntax::OpenJson& written) { return aliased(open_json(written, outer)); },
            [&](const syntax::OpenRowset& written) { return open_rowset(written, reference); },
            [&](const syntax::Pivot& written) { return aliased(pivot(written, outer)); },
            [&](const syntax::Unpivot& written) { return aliased(unpivot(written, outer)); },
            [&](const syntax::JoinedTables& joined) { return join(joined, outer); },
        },
        reference.node);
  } catch (Error& error) {
    // SQL Server reports a missing table at the line where its statement starts.
    if (error.line == 0 && error.number != messages::invalid_object.number) error.line = reference.line;
    throw;
  }
}

BoundTables Binding::join(const syntax::JoinedTables& joined, Scope& outer) {
  BoundTables left = tables(*joined.left, outer);
  Scope scope(&outer);
  scope.tables = std::move(left.tables);
  BoundTables right = tables(*joined.right, joined.apply ? scope : outer);
  require_distinct_names(scope.tables, right.tables, coercion.collation);
  const size_t left_count = scope.tables.size();
  std::ranges::move(right.tables, std::back_inserter(scope.tables));
  ExpressionPtr condition = joined.condition ? expression(*joined.condition, scope).expression : nullptr;

  const bool pads_left = joined.kind == JoinKind::Right || joined.kind == JoinKind::Full;
  const bool pads_right = joined.kind == JoinKind::Left || joined.kind == JoinKind::Full;
  if (pads_left) make_nullable(std::span(scope.tables).first(left_count));
  if (pads_right) make_nullable(std::span(scope.tables).subspan(left_count));
  if ((pads_left && left.round) || (pads_right && right.round)) {
    throw Error(messages::recursion_restriction, "an outer join to itself");
  }
  // DuckDB refuses an outer join whose condition is correlated, though its inputs may be.
  if (condition && pads_left != pads_right) {
    condition = pads_right ? over_own_columns(condition, left.relation, *right.relation)
                           : over_own_columns(condition, right.relation, *left.relation);
  }
  return {engine::join({joined.kind, condition, joined.apply}, left.relation, right.relation), std::move(scope.tables),
          left.round ? left.round : right.round, left.target ? left.target : right.target};
}

ExpressionPtr Binding::over_own_columns(const ExpressionPtr& condition, engine::RelationPtr& kept,
                                        const engine::Relation& other) {
  std::map<engine::ColumnId, ExpressionPtr> copies;
  return engine::replace(condition, [&](const ExpressionPtr& part) -> ExpressionPtr {
    const std::optional<engine::ColumnId> id = engine::bare_column(*part);
    const auto is_in = [&](const engine::Relation& input) {
      return std::ranges::count(input.columns, id, &engine::Column::id) > 0;
    };
    if (!id || is_in(*kept) || is_in(other)) return nullptr;
    ExpressionPtr& copy = copies[*id];
    if (!copy || copy->type != part->type) {
      kept = engine::extend(kept, part, new_column(part->type, true));
      copy = engine::column_reference(kept->columns.back());
    }
    return copy;
  });
}

engine::RelationPtr Binding::listed_rows(std::vector<std::vector<ExpressionPtr>> rows) {
  std::vector<Output> outputs;
  auto constants = std::make_shared<engine::RowSet>();
  for (size_t i = 0; i < rows[0].size(); ++i) {
    const bool nullable = std::ranges::any_of(rows, [&](const auto& row) { return row[i]->nullable; });
    outputs.push_back({"", new_column(constants->types.emplace_back(rows[0][i]->type), nullable)});
  }
  const auto needs_plan = [](const ExpressionPtr& value) { return engine::reads_rows(*value); };
  const auto is_constant = [](const ExpressionPtr& value) { return engine::constant_value(*value) != nullptr; };
  // A long list would make a large plan, so its rows are computed here.
  const bool is_long = rows.size() > 16;
  if (std::ranges::all_of(rows, [&](const auto& row) {
        return is_long ? std::ranges::none_of(row, needs_plan) : std::ranges::all_of(row, is_constant);
      })) {
    for (const std::vector<ExpressionPtr>& row : rows) {
      std::vector<Value>& stored = constants->rows.emplace_back();
      for (const ExpressionPtr& value : row) stored.push_back(engine::evaluate(*value));
    }
    return engine::relation(engine::Rows{constants}, {}, columns_of(outputs));
  }
  std::vector<engine::RelationPtr> selects;
  selects.reserve(rows.size());
  for (std::vector<ExpressionPtr>& row : rows) {
    selects.push_back(engine::project(engine::one_row(), std::move(row), columns_of(fresh_outputs(outputs))));
  }
  return engine::relation(engine::UnionAll{}, std::move(selects), columns_of(outputs));
}

BoundQuery Binding::values(const syntax::ValuesTable& table, Scope& outer) {
  Scope scope(&outer);
  const size_t width = table.rows[0].size();
  std::vector<std::vector<Typed>> columns(width);
  for (const std::vector<syntax::ExpressionPtr>& row : table.rows) {
    if (row.size() != width) throw Error(messages::values_width_mismatch);
    for (size_t i = 0; i < width; ++i) columns[i].push_back(expression(*row[i], scope));
  }

  std::vector<std::vector<ExpressionPtr>> rows(table.rows.size());
  for (const std::vector<Typed>& column : columns) {
    const SqlType type = scalar::common_type(operands_of(column));
    for (size_t row = 0; row < rows.size(); ++row) rows[row].push_back(coercion.convert(column[row], type));
  }
  BoundQuery result{listed_rows(std::move(rows))};
  for (const engine::Column& column : result.relation->columns) result.outputs.push_back({"", column});
  return result;
}

BoundQuery Binding::table_function(const syntax::TableFunction& function, Scope& outer) {
  Scope scope(&outer);
  const std::string name = ascii_lower(function.name.to_string());
  if (name != "generate_series" && name != "string_split") return user_table_function(function, scope);
  const std::vector<Typed> arguments = expressions(function.arguments, scope);

  if (name == "generate_series") {
    engine::Series node = series(arguments, coercion);
    const std::vector<Output> outputs{{"value", new_column(scalar::common_type(operands_of(arguments)), false)}};
    return {engine::relation(std::move(node), {}, columns_of(outputs)), outputs};
  }
  engine::Split node = split(arguments, coercion);
  const SqlType& text = arguments[0].type();
  const SqlType piece =
      text.is_unicode() ? SqlType::nvarchar(text.length) : SqlType::varchar(text.is_text() ? text.length : 1);
  std::vector<Output> outputs{{"value", new_column(piece.collated(text.collation, text.coercibility), false)}};
  if (wants_ordinal(arguments)) outputs.push_back({"ordinal", new_column({TypeId::BigInt}, false)});
  return {engine::relation(std::move(node), {}, columns_of(outputs)), outputs};
}

}  // namespace tarn::tsql
