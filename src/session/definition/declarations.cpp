#include "session/definition/declarations.h"

#include <algorithm>

#include "base/text.h"
#include "scalar/functions.h"
#include "session/definition/messages.h"
#include "session/interpreter.h"
#include "session/system/objects.h"
#include "tsql/computed_columns.h"
#include "tsql/modification_binder.h"
#include "tsql/parser.h"
#include "types/folding.h"

namespace tarn::session {
namespace {

namespace errors = messages::definition;
namespace syntax = tsql::syntax;
using catalog::Constraint;
using Kind = Constraint::Kind;

constexpr size_t max_columns = 1024;

void collect_column_names(const syntax::Expression& expression, std::vector<std::string>& names) {
  if (const auto* column = std::get_if<syntax::ColumnName>(&expression.node)) names.push_back(column->name.last());
  const auto* call = std::get_if<syntax::FunctionCall>(&expression.node);
  const scalar::Function* function = call != nullptr ? scalar::find_function(call->name.last()) : nullptr;
  const size_t first = function != nullptr && function->takes_date_part ? 1 : 0;
  for (size_t i = first; i < expression.operands.size(); ++i) collect_column_names(*expression.operands[i], names);
}

/// A row's place in an index must depend on that row alone.
bool calls_function(const syntax::Expression& expression) {
  return std::holds_alternative<syntax::FunctionCall>(expression.node) ||
         std::holds_alternative<syntax::Variable>(expression.node) ||
         std::ranges::any_of(expression.operands, [](const auto& operand) { return calls_function(*operand); });
}

/// In the table's order.
std::vector<std::string> columns_named_in(const catalog::Table& table, const syntax::Expression& expression,
                                          Collation collation) {
  std::vector<std::string> written, used;
  collect_column_names(expression, written);
  for (const catalog::Column& column : table.columns) {
    const auto is_it = [&](const std::string& name) { return similar_name(name, column.name, collation); };
    if (std::ranges::any_of(written, is_it)) used.push_back(column.name);
  }
  return used;
}

const catalog::Column& require_column(const catalog::Table& table, const std::string& name, const Message& missing) {
  const catalog::Column* column = find_column(table, name);
  if (column == nullptr) throw Error(missing, name, table.entry.name);
  return *column;
}

const Constraint* primary_key(const catalog::Table& table) {
  const auto found = std::ranges::find(table.constraints, Kind::PrimaryKey, &Constraint::kind);
  return found == table.constraints.end() ? nullptr : &*found;
}

bool in_primary_key(const syntax::TableElements& elements, const std::string& column, Collation collation) {
  return std::ranges::any_of(elements.constraints, [&](const syntax::ConstraintDeclaration& declaration) {
    const auto is_it = [&](const std::string& name) { return similar_name(name, column, collation); };
    return declaration.constraint.kind == Kind::PrimaryKey &&
           std::ranges::any_of(declaration.constraint.columns, is_it);
  });
}

bool holds(const SqlType& type, int64_t number) {
  try {
    scalar::convert(Value::of(TypeId::BigInt, number), type);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<std::string> columns_used(const catalog::Table& table, const std::string& expression) {
  return columns_named_in(table, *tsql::parse_expression(expression), ignoring_case);
}

const std::string* expression_using(const catalog::Table& table, const std::string& column) {
  const auto uses_it = [&](const std::string& expression) {
    return !expression.empty() && std::ranges::count(columns_used(table, expression), column) > 0;
  };
  for (const Constraint& index : table.constraints) {
    if (index.is_index() && uses_it(index.expression)) return &index.name;
  }
  for (const catalog::Column& other : table.columns) {
    if (other.computed && uses_it(other.computed->expression)) return &other.name;
  }
  return nullptr;
}

void check_identity(const std::string& column, const SqlType& type, const catalog::Identity& identity) {
  if (!type.is_integer() && !(type.is_decimal() && type.scale == 0)) throw Error(errors::identity_type, column);
  if (!holds(type, identity.seed)) throw Error(errors::identity_seed, column);
  if (identity.step == 0 || !holds(type, identity.step)) throw Error(errors::identity_step, column);
}

std::vector<const syntax::ConstraintDeclaration*> in_order_of_need(const syntax::TableElements& elements) {
  std::vector<const syntax::ConstraintDeclaration*> ordered;
  ordered.reserve(elements.constraints.size());
  for (const syntax::ConstraintDeclaration& declaration : elements.constraints) ordered.push_back(&declaration);
  std::ranges::stable_partition(ordered, [](const auto* one) { return one->constraint.kind != Kind::ForeignKey; });
  return ordered;
}

TableDraft::TableDraft(StatementContext& context, const catalog::ObjectName& name)
    : TableDraft(context,
                 catalog::Table{{.database = name.database.name, .schema = {.name = name.schema}, .name = name.name}}) {
}

TableDraft::TableDraft(StatementContext& context, const catalog::Table& table)
    : context_(context),
      table_(std::make_shared<catalog::Table>(table)),
      collation_(context.environment.collation_of(table.entry)) {}

SqlType TableDraft::collated(const SqlType& type) const {
  return type.collated(type.coercibility == Coercibility::Default ? collation_ : type.collation);
}

catalog::ColumnDefinition TableDraft::add_column(catalog::ColumnDefinition column) {
  std::vector<catalog::Column>& columns = table_->columns;
  if (columns.size() >= max_columns) throw Error(errors::too_many_columns, name(), max_columns);
  const auto has_its_name = [&](const auto& other) { return same_name(other.name, column.name, collation_); };
  if (find_column(*table_, column.name) != nullptr || std::ranges::any_of(columns, has_its_name)) {
    throw Error(errors::repeated_column, column.name, name());
  }
  column.type = collated(column.type);
  if (column.identity) {
    const auto is_identity = [](const catalog::Column& other) { return other.identity.has_value(); };
    if (std::ranges::any_of(columns, is_identity)) throw Error(errors::second_identity, name());
    if (column.nullable) throw Error(errors::nullable_identity, column.name, name());
    check_identity(column.name, column.type, *column.identity);
  }
  columns.push_back({column.name, column.type, column.nullable, std::nullopt, column.identity, column.computed});
  return column;
}

std::vector<catalog::ColumnDefinition> TableDraft::add_columns(const syntax::TableElements& elements) {
  std::vector<catalog::ColumnDefinition> added;
  for (const syntax::ColumnDeclaration& column : elements.columns) {
    const bool nullable =
        column.nullable.value_or(!column.identity && !in_primary_key(elements, column.name, collation_));
    added.push_back(add_column({column.name, column.type, nullable, column.identity, column.computed}));
  }
  // An expression may use a column that comes after it.
  const std::span columns = std::span(table_->columns).last(added.size());
  for (size_t i = 0; i < added.size(); ++i) {
    if (!added[i].computed) continue;
    const std::optional<catalog::Database> database = context_.transaction.find_database(table_->entry.database);
    if (database && database->kind == catalog::Database::Kind::Lakehouse) {
      throw Error(messages::unsupported, "computed columns in a lakehouse, whose other writers would not fill them");
    }
    const auto value = compile([&] { return tsql::bind_computation(*table_, columns[i], context_.environment); });
    columns[i].type = added[i].type = value->type.collated(value->type.collation);
    columns[i].nullable = added[i].nullable = added[i].nullable && value->nullable;
  }
  return added;
}

std::optional<Constraint> TableDraft::add_constraint(const syntax::ConstraintDeclaration& declaration) {
  Constraint constraint = declaration.constraint;
  if (constraint.kind == Kind::ForeignKey) {
    if (name().starts_with('#')) {
      context_.sink.message(Error(errors::temporary_reference_skipped, name()));
      return std::nullopt;
    }
    resolve_reference(constraint, declaration.referenced);
    check_actions(constraint);
  } else if (constraint.kind == Kind::Default) {
    resolve_default(constraint);
  } else if (constraint.kind == Kind::Check) {
    constraint.columns = columns_named_in(*table_, *declaration.expression, collation_);
  } else {
    resolve_key(constraint);
    if (!constraint.expression.empty()) bind(constraint, *tsql::parse_expression(constraint.expression));
  }
  if (declaration.expression) bind(constraint, *declaration.expression);
  return table_->constraints.emplace_back(std::move(constraint));
}

void TableDraft::bind(const Constraint& constraint, const syntax::Expression& expression) const {
  compile([&] {
    if (constraint.is_index() && calls_function(expression)) throw Error(errors::invalid_filter, constraint.name);
    if (constraint.kind != Kind::Default) {
      tsql::bind_table(table_, context_.environment, &expression);
      return;
    }
    std::vector<std::string> names;
    collect_column_names(expression, names);
    if (!names.empty()) throw Error(errors::name_in_default, names[0]);
    tsql::bind_standalone(expression, context_.environment,
                          find_column(*table_, constraint.columns[0])->declared_type());
  });
}

std::vector<std::string> TableDraft::key_columns(const std::vector<std::string>& written) const {
  std::vector<std::string> names;
  for (const std::string& one : written) {
    const catalog::Column& column = require_column(*table_, one, errors::no_key_column);
    const TypeId type = column.declared_type().id;
    if (type == TypeId::Text || type == TypeId::NText || type == TypeId::Image || type == TypeId::Xml) {
      throw Error(errors::invalid_key_type, column.name, type_name(type));
    }
    if (std::ranges::count(names, column.name) > 0) throw Error(errors::repeated_key_column, column.name);
    names.push_back(column.name);
  }
  return names;
}

void TableDraft::resolve_key(Constraint& key) const {
  key.columns = key_columns(key.columns);
  key.layout.included = key_columns(key.layout.included);
  if (key.is_index() && find_constraint(*table_, key.name) != nullptr)
    throw Error(errors::index_name_taken, key.name, name());
  if (key.kind == Kind::PrimaryKey) {
    if (primary_key(*table_) != nullptr)
      throw Error(table_->snapshot ? errors::has_primary_key : errors::second_primary_key, name());
    for (const std::string& column : key.columns) {
      if (find_column(*table_, column)->nullable) throw Error(errors::nullable_primary_key, column, name());
    }
  }
  // A primary key is clustered only if nothing else is.
  for (const Constraint& other : table_->constraints) {
    if (!key.layout.clustered || !other.layout.clustered) continue;
    if (key.kind != Kind::PrimaryKey) throw Error(errors::second_clustered_index, name(), other.name);
    key.layout.clustered = false;
  }
}

TablePtr TableDraft::referenced_table(const syntax::Name& name) const {
  if (name.last().starts_with('#')) throw Error(errors::reference_to_temporary, name.last());
  // A name without a database is in that of the table that refers to it.
  const catalog::TableEntry& own = table_->entry;
  const std::optional<catalog::ObjectName> full = context_.environment.try_qualify(name, {own.database});
  if (!full || full->database.name != own.database) throw Error(errors::reference_across_databases, name.to_string());
  if (const auto entry = context_.transaction.find_table(full->database, full->schema, full->name)) {
    if (entry->id == own.id) return table_;
    const Securable parent = Securable::of(full->database, *entry);
    if (!context_.environment.may_know(full->database, parent))
      throw Error(errors::reference_to_nothing, name.to_string());
    require(context_.environment.rights(), Permission::References, parent);
    return latest(context_, *entry);
  }
  if (similar_name(full->schema, own.schema.name, collation_) && similar_name(full->name, own.name, collation_)) {
    return table_;
  }
  throw Error(errors::reference_to_nothing, name.to_string());
}

void TableDraft::resolve_reference(Constraint& key, const syntax::Name& referenced) const {
  const TablePtr parent = referenced_table(referenced);
  key.referenced_table = parent == table_ ? 0 : parent->entry.id;
  if (key.referenced_columns.empty()) {
    const Constraint* primary = primary_key(*parent);
    if (primary == nullptr) throw Error(errors::reference_without_primary_key, parent->entry.name);
    key.referenced_columns = primary->columns;
  }
  if (key.columns.size() != key.referenced_columns.size()) {
    throw Error(errors::reference_width, name(), key.columns.size(), key.referenced_columns.size());
  }
  std::vector<std::pair<const catalog::Column*, const catalog::Column*>> pairs;
  for (size_t i = 0; i < key.columns.size(); ++i) {
    const catalog::Column& from = require_column(*table_, key.columns[i], errors::no_referring_column);
    const catalog::Column& to = require_column(*parent, key.referenced_columns[i], errors::no_referenced_column);
    key.columns[i] = from.name;
    key.referenced_columns[i] = to.name;
    pairs.emplace_back(&from, &to);
  }
  const auto is_referenced = [&](const Constraint& other) {
    return other.is_unique() && other.expression.empty() &&
           std::ranges::is_permutation(other.columns, key.referenced_columns);
  };
  if (std::ranges::none_of(parent->constraints, is_referenced))
    throw Error(errors::reference_without_key, parent->entry.name);
  for (const auto& [from, to] : pairs) {
    const SqlType &own = from->declared_type(), &other = to->declared_type();
    if (own.id == other.id && !own.collation.compares_like(other.collation)) {
      throw Error(errors::reference_collation, name() + "." + from->name, parent->entry.name + "." + to->name);
    }
    if (own.collated(other.collation) == other) continue;
    throw Error(own.id == other.id ? errors::reference_length : errors::reference_type, name() + "." + from->name,
                parent->entry.name + "." + to->name);
  }
}

void TableDraft::check_actions(const Constraint& key) const {
  using enum catalog::ReferentialAction;
  for (const std::string& own : key.columns) {
    const catalog::Column& column = *find_column(*table_, own);
    const auto has = [&](catalog::ReferentialAction action) {
      return key.on_delete == action || key.on_update == action;
    };
    if ((column.computed || column.identity) && (key.on_update != None || key.on_delete > Cascade))
      throw Error(errors::action_on_generated, own);
    if (has(SetNull) && !column.nullable) throw Error(errors::set_null_refused, own);
    if (has(SetDefault) && !column.nullable && default_of(*table_, own) == nullptr)
      throw Error(errors::set_default_refused, own);
  }
}

void TableDraft::resolve_default(Constraint& constraint) const {
  const catalog::Column& column = require_column(*table_, constraint.columns[0], errors::default_without_column);
  if (column.identity) throw Error(errors::default_on_identity, column.name);
  if (column.computed) throw Error(errors::default_on_computed, column.name);
  constraint.columns = {column.name};
  for (const Constraint& other : table_->constraints) {
    if (other.kind == Kind::Default && other.columns == constraint.columns)
      throw Error(errors::has_default, column.name);
  }
}

}  // namespace tarn::session
