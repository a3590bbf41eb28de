#pragma once

#include "session/statement_context.h"

// Finds what a definition names.
namespace tarn::session {

using TablePtr = std::shared_ptr<const catalog::Table>;

/// A table, a view or neither.
struct NamedObject {
  std::optional<catalog::TableEntry> table;
  std::optional<catalog::View> view;
  std::optional<Securable> securable;
};

/// What the user may not know of is not found.
NamedObject look_up(StatementContext& context, const tsql::syntax::Name& name);

/// Throws one of the two messages, which take the name, unless it is a table.
catalog::TableEntry require_table(StatementContext& context, const tsql::syntax::Name& name, const Message& missing,
                                  const Message& is_view);
/// The same with errors 208 and 49801, for the statements that SQL Server does not have.
catalog::TableEntry require_table(StatementContext& context, const tsql::syntax::Name& name,
                                  std::string_view statement);

/// The table with all that this statement has done to it so far.
inline TablePtr latest(StatementContext& context, const catalog::TableEntry& entry) {
  return context.transaction.open(entry, std::nullopt);
}

inline Securable securable_of(StatementContext& context, const catalog::TableEntry& entry) {
  return Securable::of(context.transaction.database_named(entry.database), entry);
}

/// The names within a Delta table must differ by more than case, whatever the database's collation.
inline constexpr Collation ignoring_case{.options =
                                             Collation::IgnoresCase | Collation::HeedsKana | Collation::HeedsWidth};

const catalog::Column* find_column(const catalog::Table& table, std::string_view name);
/// A constraint, an index or statistics.
const catalog::Constraint* find_constraint(const catalog::Table& table, std::string_view name);

}  // namespace tarn::session
