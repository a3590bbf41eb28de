#pragma once

#include "session/definition/lookup.h"

// Checks what CREATE TABLE and ALTER TABLE declare against the table that it is for. Looks at no rows.
namespace tarn::session {

/// A table as it will be, which need not be in the catalog yet.
class TableDraft {
 public:
  /// A table that is yet to be made.
  TableDraft(StatementContext& context, const catalog::ObjectName& name);
  TableDraft(StatementContext& context, const catalog::Table& table);

  /// Text that declares no collation takes the database's.
  SqlType collated(const SqlType& type) const;

  catalog::ColumnDefinition add_column(catalog::ColumnDefinition column);
  /// A column that says neither NULL nor NOT NULL allows nulls, unless it is an identity or in the primary key.
  std::vector<catalog::ColumnDefinition> add_columns(const tsql::syntax::TableElements& elements);
  /// With its names spelled as the catalog spells them. Nothing for a foreign key of a temporary table.
  std::optional<catalog::Constraint> add_constraint(const tsql::syntax::ConstraintDeclaration& declaration);

  /// Throws unless a check, a default or a filter binds.
  void bind(const catalog::Constraint& constraint, const tsql::syntax::Expression& expression) const;

 private:
  const std::string& name() const { return table_->entry.name; }
  std::vector<std::string> key_columns(const std::vector<std::string>& written) const;
  void resolve_key(catalog::Constraint& key) const;
  void resolve_reference(catalog::Constraint& key, const tsql::syntax::Name& referenced) const;
  void check_actions(const catalog::Constraint& key) const;
  void resolve_default(catalog::Constraint& constraint) const;
  TablePtr referenced_table(const tsql::syntax::Name& name) const;

  StatementContext& context_;
  std::shared_ptr<catalog::Table> table_;
  Collation collation_;
};

/// Foreign keys come last, since they may refer to a key that is declared after them.
std::vector<const tsql::syntax::ConstraintDeclaration*> in_order_of_need(const tsql::syntax::TableElements& elements);

/// The columns that a stored expression uses, in the table's order.
std::vector<std::string> columns_used(const catalog::Table& table, const std::string& expression);

/// The name of a computed column, or of an index or statistics with a filter, that uses a column. Null if none does.
const std::string* expression_using(const catalog::Table& table, const std::string& column);

/// Throws unless a column of this type can be such an identity.
void check_identity(const std::string& column, const SqlType& type, const catalog::Identity& identity);

}  // namespace tarn::session
