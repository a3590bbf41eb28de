#include "session/definition/declarations.h"
#include "session/definition/messages.h"
#include "session/definition/statements.h"
#include "session/writing/constraints.h"

// Indexes and statistics are recorded for the tools that look for them. No query plan uses them.
namespace tarn::session {
namespace {

namespace errors = messages::definition;
namespace syntax = tsql::syntax;
using Kind = catalog::Constraint::Kind;

catalog::TableEntry indexed_table(StatementContext& context, const syntax::Name& name) {
  const NamedObject found = look_up(context, name);
  if (found.view) throw Error(messages::unsupported, "indexes and statistics on views");
  if (!found.table) throw Error(errors::no_such_object, name.to_string());
  return *found.table;
}

/// False if there is none by that name.
bool drop_index(StatementContext& context, const catalog::TableEntry& entry, const std::string& name, bool statistics) {
  const TablePtr table = latest(context, entry);
  const catalog::Constraint* index = find_constraint(*table, name);
  if (index != nullptr && index->is_unique() && !index->is_index()) throw Error(errors::index_of_constraint, name);
  if (index == nullptr || !index->is_index() || (index->kind == Kind::Statistics) != statistics) return false;
  context.transaction.alter_table(entry, catalog::DropConstraint{index->name});
  return true;
}

}  // namespace

void define(StatementContext& context, const syntax::CreateIndex& statement) {
  const catalog::TableEntry entry = indexed_table(context, statement.table);
  const std::string& name = statement.index.name;
  if (statement.replaces && !drop_index(context, entry, name, false)) throw Error(errors::cannot_drop, "index", name);
  const catalog::Constraint index =
      TableDraft(context, *latest(context, entry)).add_constraint({statement.index}).value();
  context.transaction.alter_table(entry, catalog::AddConstraint{index});
  verify_constraint(context, latest(context, entry), index);
}

void define(StatementContext& context, const syntax::DropIndexes& statement) {
  for (const auto& [table, name] : statement.indexes) {
    const std::optional<catalog::TableEntry> entry = look_up(context, table).table;
    if ((entry && drop_index(context, *entry, name, statement.statistics)) || statement.if_exists) continue;
    throw Error(errors::cannot_drop, statement.statistics ? "statistics" : "index", table.to_string() + "." + name);
  }
}

// The statistics that plans use are written with each file, so they are never out of date.
void define(StatementContext& context, const syntax::RenewStructures& statement) {
  const catalog::TableEntry table = indexed_table(context, statement.table);
  if (!statement.index.empty() && find_constraint(*latest(context, table), statement.index) == nullptr)
    throw Error(errors::no_such_index, statement.index);
}

}  // namespace tarn::session
