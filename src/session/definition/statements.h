#pragma once

#include "session/statement_context.h"

// The statements of tsql/definitions.h. The catalog keeps its own objects consistent; these add what needs T-SQL's
// names, types or expressions, or a look at the rows.
namespace tarn::session {

// databases.cpp
void define(StatementContext& context, const tsql::syntax::CreateDatabase& statement);
void define(StatementContext& context, const tsql::syntax::SetRetention& statement);
void define(StatementContext& context, const tsql::syntax::SetDatabaseOptions& statement);
void define(StatementContext& context, const tsql::syntax::CreateSchema& statement);
void define(StatementContext& context, const tsql::syntax::SetSnapshot& statement);
void define(StatementContext& context, const tsql::syntax::ChangeRestorePoint& statement);

// tables.cpp
void define(StatementContext& context, const tsql::syntax::CreateTable& statement);
/// Returns the number of rows.
int64_t define(StatementContext& context, const tsql::syntax::CreateTableAs& statement);
void define(StatementContext& context, const tsql::syntax::CloneTable& statement);
void define(StatementContext& context, const tsql::syntax::TruncateTable& statement);
void define(StatementContext& context, const tsql::syntax::RestoreTable& statement);

// reseeding.cpp
void define(StatementContext& context, const tsql::syntax::CheckIdentity& statement);

// alteration.cpp
void define(StatementContext& context, const tsql::syntax::AlterTable& statement);

// indexes.cpp
void define(StatementContext& context, const tsql::syntax::CreateIndex& statement);
void define(StatementContext& context, const tsql::syntax::DropIndexes& statement);
void define(StatementContext& context, const tsql::syntax::RenewStructures& statement);

// views.cpp
void define(StatementContext& context, const tsql::syntax::CreateView& statement);

// external_objects.cpp
void define(StatementContext& context, const tsql::syntax::ChangeExternalObject& statement);
void define(StatementContext& context, const tsql::syntax::ChangeMasterKey& statement);

// external_tables.cpp
/// Returns the number of rows that it wrote, if it has a query.
std::optional<int64_t> define(StatementContext& context, const tsql::syntax::CreateExternalTable& statement);

// dropping.cpp
void define(StatementContext& context, const tsql::syntax::Drop& statement);

// description.cpp. Each sends a result set and returns its number of rows.
int64_t report(StatementContext& context, const tsql::syntax::DescribeDetail& statement);
int64_t report(StatementContext& context, const tsql::syntax::DescribeHistory& statement);

// upkeep.cpp. These commit by themselves, even in a transaction.
int64_t report(StatementContext& context, const tsql::syntax::Optimize& statement);
int64_t report(StatementContext& context, const tsql::syntax::Vacuum& statement);
int64_t report(StatementContext& context, const tsql::syntax::GenerateManifest& statement);
/// Takes names as they are written.
void lay_out(StatementContext& context, const catalog::TableEntry& entry, catalog::TableLayout layout);

// renaming.cpp
void define(StatementContext& context, const tsql::syntax::TransferObject& statement);
/// sp_rename. Its arguments are by lower-case name.
void rename_item(StatementContext& context, const Variables& arguments);

}  // namespace tarn::session
