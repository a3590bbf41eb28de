#include <algorithm>
#include <numeric>

#include "base/override.h"
#include "catalog/column_types.h"
#include "engine/relations.h"
#include "session/access/policies.h"
#include "session/access/statements.h"
#include "session/definition/declarations.h"
#include "session/definition/messages.h"
#include "session/definition/schema_binding.h"
#include "session/definition/statements.h"
#include "session/interpreter.h"
#include "session/writing/constraints.h"
#include "session/writing/loading.h"
#include "session/writing/modification.h"
#include "tsql/parser.h"

// ALTER TABLE. Files are rewritten only to fill a new column, or for a type whose values are stored otherwise.
namespace tarn::session {
namespace {

namespace errors = messages::definition;
namespace syntax = tsql::syntax;
using catalog::Constraint;
using Kind = Constraint::Kind;

bool mentions(const std::vector<std::string>& columns, const std::string& name) {
  return std::ranges::count(columns, name) > 0;
}

/// One statement's changes to one table.
class Alteration {
 public:
  Alteration(StatementContext& context, const catalog::TableEntry& entry, std::optional<bool> checks_rows)
      : context_(context), before_(latest(context, entry)), entry_(entry), checks_rows_(checks_rows) {}

  void operator()(const syntax::TableElements& elements) const {
    TableDraft draft(context_, *before_);
    const std::vector<catalog::ColumnDefinition> columns = draft.add_columns(elements);
    // A default is added before the rows are filled only if they are to get it.
    std::vector<Constraint> filling, others;
    for (const syntax::ConstraintDeclaration* declaration : in_order_of_need(elements)) {
      std::optional<Constraint> constraint = draft.add_constraint(*declaration);
      if (!constraint) continue;
      const auto gets_it = [&](const catalog::ColumnDefinition& column) {
        return mentions(constraint->columns, column.name) && (!column.nullable || declaration->with_values);
      };
      const bool fills = constraint->kind == Kind::Default && std::ranges::any_of(columns, gets_it);
      (fills ? filling : others).push_back(std::move(*constraint));
    }
    add_columns(columns, filling);
    for (Constraint& constraint : others) {
      constraint.trusted = !constraint.can_be_disabled() || checks_rows_.value_or(true);
      alter(catalog::AddConstraint{constraint});
      const TablePtr table = current();
      // Only now does it have a name for the message.
      if (constraint.trusted) verify_constraint(context_, table, table->constraints.back());
    }
    check_cascade_paths(context_, *current());
  }

  void operator()(const std::vector<syntax::DropElement>& elements) const {
    for (const syntax::DropElement& element : elements) {
      const TablePtr table = current();
      if (element.is_column) {
        const catalog::Column* column = find_column(*table, element.name);
        if (column == nullptr && element.if_exists) continue;
        if (column == nullptr) throw Error(errors::no_such_column, element.name, entry_.name);
        if (table->columns.size() == 1) throw Error(errors::only_column, column->name, entry_.name);
        refuse_dependents(*table, column->name);
        alter(catalog::DropColumn{column->name});
      } else if (const Constraint* found = find_constraint(*table, element.name);
                 found != nullptr && !found->is_index()) {
        alter(catalog::DropConstraint{found->name});
      } else if (!element.if_exists) {
        throw Error(errors::not_a_constraint, element.name, entry_.name);
      }
    }
  }

  void operator()(const syntax::ColumnDeclaration& declaration) const {
    const catalog::Column* column = find_column(*before_, declaration.name);
    if (column == nullptr) throw Error(errors::no_such_column, declaration.name, entry_.name);
    if (column->computed) throw Error(errors::computed_altered, column->name);
    const SqlType type = TableDraft(context_, *before_).collated(declaration.type);
    const bool retyped = type != column->declared_type();
    if (column->identity) check_identity(column->name, type, *column->identity);
    if (retyped) refuse_foreign_keys(column->name);
    const bool nullable = allows_nulls(*column, declaration.nullable);
    // A computed column's own nullability may rest on this one's.
    if (retyped || (nullable && !column->nullable && feeds_computation(column->name)))
      refuse_dependents(*before_, column->name);

    alter(catalog::AlterColumn{column->name, type, nullable});
    const TablePtr after = current();
    const TableDraft draft(context_, *after);
    for (const Constraint& constraint : after->constraints) {
      if (constraint.expression.empty() || !mentions(constraint.columns, column->name)) continue;
      draft.bind(constraint, *tsql::parse_expression(constraint.expression));
    }
    if (!catalog::alters_in_place(*before_, column - before_->columns.data(), type)) return put_rows_back(false);
    if (column->nullable && !nullable) verify_no_nulls(context_, after, column - before_->columns.data());
    for (const Constraint& constraint : after->constraints) {
      // The same values can compute another result in another type, and be equal under another collation.
      const bool may_break = constraint.is_unique() ? type.collation != column->declared_type().collation
                                                    : retyped && constraint.kind == Kind::Check;
      if (may_break && constraint.trusted && mentions(constraint.columns, column->name)) {
        verify_constraint(context_, after, constraint);
      }
    }
  }

  void operator()(const syntax::SwitchConstraints& change) const {
    std::vector<const Constraint*> chosen;
    for (const Constraint& constraint : before_->constraints) {
      if (change.names.empty() && constraint.can_be_disabled()) chosen.push_back(&constraint);
    }
    for (const std::string& name : change.names) {
      const Constraint* found = chosen.emplace_back(find_constraint(*before_, name));
      if (found == nullptr) throw Error(errors::no_constraint_to_switch, name);
      if (!found->can_be_disabled()) throw Error(errors::constraint_cannot_switch, name);
    }
    const bool checks = change.enable && checks_rows_.value_or(false);
    for (const Constraint* old : chosen) {
      Constraint switched = *old;
      switched.enforced = change.enable;
      switched.trusted = checks || (change.enable && old->enforced && old->trusted);
      if (switched != *old) alter(catalog::AddConstraint{switched, old->name});
      if (checks) verify_constraint(context_, current(), switched);
    }
  }

  void operator()(const catalog::SetProperties& change) const { alter(change); }
  void operator()(const catalog::TableLayout& layout) const { lay_out(context_, entry_, layout); }

 private:
  void alter(const catalog::Alteration& alteration) const { context_.transaction.alter_table(entry_, alteration); }
  TablePtr current() const { return latest(context_, entry_); }

  bool had_rows() const {
    const engine::RelationPtr rows = whole_table(context_, before_).plan;
    bool found = false;
    context_.state.connection.run(*engine::relation(engine::Order{.limit = 1}, {rows}, {rows->columns[0]}),
                                  [&](auto, size_t count) {
                                    found = count > 0;
                                    return !found;
                                  });
    return found;
  }

  void add_columns(std::span<const catalog::ColumnDefinition> columns, std::span<const Constraint> defaults) const {
    const bool needs_values =
        !defaults.empty() || std::ranges::any_of(columns, [](const catalog::ColumnDefinition& column) {
          return !column.nullable || column.computed;
        });
    const bool fills = needs_values && had_rows();
    for (const catalog::ColumnDefinition& column : columns) {
      const auto is_its = [&](const Constraint& one) { return mentions(one.columns, column.name); };
      if (fills && !column.nullable && !column.identity && !column.computed && std::ranges::none_of(defaults, is_its)) {
        throw Error(errors::nothing_to_fill_with, column.name, entry_.name);
      }
      alter(catalog::AddColumn{column});
    }
    for (const Constraint& constraint : defaults) alter(catalog::AddConstraint{constraint});
    if (fills) put_rows_back(true);
  }

  /// Inserts the rows that the table had before this statement, perhaps in place of those that it has.
  void put_rows_back(bool replace) const {
    const TablePtr table = current();
    const Override last_identity(context_.state.last_identity, std::nullopt);
    const Override scope_identity(context_.state.scope_identity, std::nullopt);
    const Override all_rows(context_.environment.trusted, true);
    TableModification rewrite(context_, table, catalog::Operation::Alter);
    if (replace) {
      const syntax::NamedTable target{{{entry_.database, entry_.schema.name, entry_.name}}};
      const syntax::Modification removal{.target = std::make_shared<syntax::TableReference>(target),
                                         .action = {syntax::RowAction::Kind::Delete}};
      rewrite.apply(tsql::bind_modification(removal, context_.environment));
    }
    std::vector<size_t> positions(before_->columns.size());
    std::iota(positions.begin(), positions.end(), 0);
    rewrite.apply(tsql::bind_load(table, whole_table(context_, before_), positions, context_.environment));
    rewrite.finish();
  }

  void refuse_dependents(const catalog::Table& table, const std::string& column) const {
    if (const std::string* user = expression_using(table, column))
      throw Error(errors::column_has_dependent, *user, column);
    refuse_if_column_is_bound(context_, entry_, column);
  }

  bool feeds_computation(const std::string& column) const {
    return std::ranges::any_of(before_->columns, [&](const catalog::Column& other) {
      return other.computed && mentions(columns_used(*before_, other.computed->expression), column);
    });
  }

  /// Both ends of a foreign key have one type, so neither can change alone.
  void refuse_foreign_keys(const std::string& column) const {
    for (const Constraint& key : before_->constraints) {
      if (key.kind == Kind::ForeignKey && mentions(key.columns, column))
        throw Error(errors::column_has_dependent, key.name, column);
    }
    for (const auto& [child, key] : keys_to(context_.transaction, before_)) {
      if (mentions(key.referenced_columns, column)) throw Error(errors::column_has_dependent, key.name, column);
    }
  }

  bool allows_nulls(const catalog::Column& column, std::optional<bool> written) const {
    for (const Constraint& key : before_->constraints) {
      if (key.kind != Kind::PrimaryKey || !mentions(key.columns, column.name)) continue;
      if (written.value_or(false)) throw Error(errors::column_has_dependent, key.name, column.name);
      return false;
    }
    if (column.identity && written.value_or(false)) throw Error(errors::nullable_identity, column.name, entry_.name);
    return written.value_or(!column.identity);
  }

  StatementContext& context_;
  const TablePtr before_;
  const catalog::TableEntry& entry_;
  const std::optional<bool> checks_rows_;
};

}  // namespace

void define(StatementContext& context, const syntax::AlterTable& statement) {
  const catalog::TableEntry entry =
      require_table(context, statement.name, errors::nothing_to_alter, errors::altered_view);
  const TablePtr before = latest(context, entry);
  std::visit(Alteration(context, entry, statement.checks_rows), statement.action);
  carry_protection(context, *before, entry);
  if (const auto* added = std::get_if<syntax::TableElements>(&statement.action)) {
    declare_masks(context, entry, added->columns);
  } else if (const auto* altered = std::get_if<syntax::ColumnDeclaration>(&statement.action);
             altered && altered->mask) {
    session::apply(context, syntax::ChangeMask{statement.name, altered->name, altered->mask});
  }
}

}  // namespace tarn::session
