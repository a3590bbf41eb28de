#include <algorithm>
#include <numeric>

#include "session/access/policies.h"
#include "session/definition/declarations.h"
#include "session/definition/messages.h"
#include "session/definition/statements.h"
#include "session/interpreter.h"
#include "session/writing/constraints.h"
#include "session/writing/modification.h"
#include "tsql/messages.h"

namespace tarn::session {
namespace {

namespace errors = messages::definition;
namespace syntax = tsql::syntax;

catalog::TableDefinition definition_of(StatementContext& context, const syntax::CreateTableAs& statement,
                                       const catalog::ObjectName& name, const tsql::BoundSelect& rows) {
  const std::vector<ResultColumn>& columns = rows.columns;
  const std::vector<std::string>& aliases = statement.column_aliases;
  if (!aliases.empty() && aliases.size() < columns.size()) throw Error(messages::too_few_column_names, name.name);
  if (aliases.size() > columns.size()) throw Error(messages::too_many_column_names, name.name);
  const bool inherits_identity = std::ranges::count_if(columns, &ResultColumn::identity) == 1;

  TableDraft draft(context, name);
  catalog::TableDefinition definition{.properties = statement.properties};
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& column = aliases.empty() ? columns[i].name : aliases[i];
    if (column.empty()) throw Error(errors::column_without_name, i + 1);
    definition.columns.push_back(
        draft.add_column({column, columns[i].type.collated(columns[i].type.collation), columns[i].nullable,
                          inherits_identity && columns[i].identity ? rows.identity : std::nullopt}));
  }
  return definition;
}

}  // namespace

void define(StatementContext& context, const syntax::CreateTable& statement) {
  const catalog::ObjectName name = context.environment.qualify(statement.name);
  TableDraft draft(context, name);
  catalog::TableDefinition definition{draft.add_columns(statement.elements), {}, statement.properties};
  if (definition.columns.empty()) throw Error(messages::incorrect_syntax, ")");
  for (const syntax::ConstraintDeclaration* declaration : in_order_of_need(statement.elements)) {
    if (auto constraint = draft.add_constraint(*declaration)) definition.constraints.push_back(std::move(*constraint));
  }
  const catalog::TableEntry entry = context.transaction.create_table(name, definition);
  if (!definition.constraints.empty()) check_cascade_paths(context, *latest(context, entry));
  declare_masks(context, entry, statement.elements.columns);
  if (!statement.layout.empty()) lay_out(context, entry, statement.layout);
}

int64_t define(StatementContext& context, const syntax::CreateTableAs& statement) {
  const catalog::ObjectName name = context.environment.qualify(statement.name);
  const tsql::BoundSelect rows = compile([&] { return tsql::bind_select(statement.select, context.environment); });
  if (!rows.assignments.empty()) throw Error(errors::into_with_assignment);
  const catalog::TableEntry entry =
      context.transaction.create_table(name, definition_of(context, statement, name, rows));
  if (!statement.layout.empty()) lay_out(context, entry, statement.layout);
  const TablePtr table = latest(context, entry);

  std::vector<size_t> positions(rows.columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  TableModification load(context, table, catalog::Operation::CreateAsSelect);
  load.apply(tsql::bind_load(table, rows, positions, context.environment), context.state.options.row_limit);
  return load.finish();
}

void define(StatementContext& context, const syntax::CloneTable& statement) {
  const catalog::TableEntry source = require_table(context, statement.source, "CLONE OF");
  const catalog::TableEntry clone =
      context.transaction.clone_table(context.environment.qualify(statement.name), source, statement.as_of);
  carry_protection(context, *latest(context, source), clone, true);
}

void define(StatementContext& context, const syntax::TruncateTable& statement) {
  context.transaction.truncate_table(
      require_table(context, statement.name, errors::nothing_to_truncate, errors::truncated_view));
}

void define(StatementContext& context, const syntax::RestoreTable& statement) {
  const catalog::TableEntry entry = require_table(context, statement.name, "RESTORE");
  const TablePtr before = latest(context, entry);
  const catalog::TableChange change = context.transaction.restore_table(entry, statement.point);
  verify_constraints(context, change, "RESTORE");
  check_cascade_paths(context, *change.table);
  carry_protection(context, *before, entry, true);
}

}  // namespace tarn::session
