#include "session/strict/syntax_checks.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "session/strict/rules.h"
#include "session/writing/cascades.h"
#include "tsql/access_commands.h"
#include "tsql/syntax_walker.h"

// One `check` for each kind of statement that can break a rule.
namespace tarn::session::strict {
namespace {

namespace syntax = tsql::syntax;
using Kind = catalog::Constraint::Kind;

constexpr std::array unstorable_types{TypeId::TinyInt,  TypeId::Money,         TypeId::SmallMoney,
                                      TypeId::DateTime, TypeId::SmallDateTime, TypeId::DateTimeOffset,
                                      TypeId::NChar,    TypeId::NVarChar,      TypeId::Text,
                                      TypeId::NText,    TypeId::Image,         TypeId::Xml};
constexpr int finest_scale = 6;
constexpr Rule external_tables{"external tables"};
constexpr Rule delta_rowset{"OPENROWSET over Delta"};

void check_collation(Collation collation) {
  const std::string name = collation.name();
  if (name != default_collation && name != "Latin1_General_100_CI_AS_KS_WS_SC_UTF8") refuse(other_collation, name);
}

void check_new_name(const std::string& name) {
  if (name.find_first_of("/\\") != std::string::npos) refuse(slash_in_name, name);
}

void check_new_table(const syntax::Name& name, const catalog::Properties& properties,
                     const catalog::TableLayout& layout) {
  if (!layout.partition_columns.empty()) refuse(own_statement, "PARTITIONED BY");
  check_new_name(name.last());
  if (!properties.empty()) refuse(own_statement, "TBLPROPERTIES");
}

void check_column(const syntax::ColumnDeclaration& column) {
  if (column.computed) refuse(computed_columns, column.name);
  check_column_type(column.name, column.type);
  if (column.identity && column.type.id != TypeId::BigInt) refuse(identity_type, column.name);
  if (column.has_seed) refuse(identity_seed, column.name);
}

void check_added(const catalog::Constraint& constraint) {
  if (constraint.kind == Kind::Statistics) {
    if (constraint.columns.size() > 1) refuse(multi_column_statistics, constraint.name);
    return;
  }
  if (constraint.is_index()) refuse(indexes, constraint.name);
  if (constraint.kind == Kind::Default || constraint.kind == Kind::Check) refuse(default_or_check, constraint.name);
  if (constraint.enforced) refuse(enforced_key, constraint.name);
  if (has_action(constraint)) refuse(referential_actions, constraint.name);
  if (constraint.layout.clustered) refuse(clustered_key, constraint.name);
}

void check(const syntax::Explain& /*statement*/) { refuse(own_statement, "EXPLAIN"); }
void check(const syntax::DeclareCursor& statement) { refuse(cursors, statement.cursor.name); }

void check(const syntax::AccessStatement& statement) {
  const auto* change = std::get_if<syntax::ChangePrincipal>(&statement.command->node);
  if (change == nullptr) return;
  const bool makes_user = change->kind == catalog::SecurableClass::User && change->verb == syntax::Verb::Create;
  if (makes_user || change->kind == catalog::SecurableClass::Login) refuse(own_principals, change->name);
}

void check(const syntax::SetOptions& statement) {
  if (std::ranges::count(statement.options, "rowcount") > 0) refuse(row_count_option);
}

void check(const syntax::TransactionControl& statement) {
  if (statement.kind == syntax::TransactionControl::Kind::Save) refuse(savepoints);
  if (statement.name) refuse(named_transactions);
}

void check(const syntax::CreateDatabase& statement) { check_collation(statement.collation); }
void check(const syntax::SetDatabaseOptions& statement) { refuse(database_options, statement.options); }
void check(const syntax::CreateSchema& statement) { check_new_name(statement.name); }
void check(const syntax::CloneTable& statement) { check_new_table(statement.name, {}, {}); }
void check(const syntax::CreateExternalTable& statement) { refuse(external_tables, statement.name.last()); }
void check(const syntax::RestoreTable& /*statement*/) { refuse(own_statement, "RESTORE TABLE"); }
void check(const syntax::ChangeRestorePoint& /*statement*/) { refuse(own_statement, "RESTORE POINT"); }
void check(const syntax::SetSnapshot& statement) {
  if (!statement.source.empty()) refuse(own_statement, "CREATE DATABASE AS SNAPSHOT OF");
}
void check(const syntax::DescribeDetail& /*statement*/) { refuse(own_statement, "DESCRIBE DETAIL"); }
void check(const syntax::DescribeHistory& /*statement*/) { refuse(own_statement, "DESCRIBE HISTORY"); }
void check(const syntax::Optimize& /*statement*/) { refuse(own_statement, "OPTIMIZE"); }
void check(const syntax::Vacuum& /*statement*/) { refuse(own_statement, "VACUUM"); }
void check(const syntax::GenerateManifest& /*statement*/) { refuse(own_statement, "GENERATE"); }

void check(const syntax::CheckIdentity& statement) {
  if (statement.value) refuse(reseed_value);
}

void check(const syntax::CreateIndex& statement) {
  if (!is_temporary(statement.table.last())) check_added(statement.index);
}

void check(const syntax::CreateTableAs& statement) {
  check_new_table(statement.name, statement.properties, statement.layout);
}

void check(const syntax::CreateTable& statement) {
  check_new_table(statement.name, statement.properties, statement.layout);
  if (is_temporary(statement.name.last())) return;
  std::ranges::for_each(statement.elements.columns, check_column);
  if (!statement.elements.constraints.empty()) refuse(constraint_in_create, statement.name.last());
}

void check(const syntax::AlterTable& statement) {
  if (std::holds_alternative<catalog::SetProperties>(statement.action)) refuse(own_statement, "TBLPROPERTIES");
  if (std::holds_alternative<catalog::TableLayout>(statement.action)) refuse(own_statement, "ALTER TABLE CLUSTER BY");
  if (std::holds_alternative<syntax::SwitchConstraints>(statement.action)) refuse(switched_constraint);
  if (const auto* altered = std::get_if<syntax::ColumnDeclaration>(&statement.action)) check_column(*altered);
  const auto* added = std::get_if<syntax::TableElements>(&statement.action);
  if (added == nullptr) return;
  for (const syntax::ColumnDeclaration& column : added->columns) {
    if (column.identity) refuse(added_identity, column.name);
    if (!column.nullable.value_or(true)) refuse(added_not_null, column.name);
    check_column(column);
  }
  for (const syntax::ConstraintDeclaration& declaration : added->constraints) check_added(declaration.constraint);
}

constexpr auto check_if_it_can_break_a_rule = [](const auto& node) {
  if constexpr (requires { check(node); }) check(node);
};

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how a SyntaxWalker is extended.
class BatchCheck : public tsql::SyntaxWalker<BatchCheck> {
 public:
  using SyntaxWalker::walk;

  void walk(const syntax::Statement& statement) try {
    std::visit(check_if_it_can_break_a_rule, statement.node);
    if (const auto* definition = std::get_if<syntax::Definition>(&statement.node)) {
      std::visit(check_if_it_can_break_a_rule, *definition);
    }
    SyntaxWalker::walk(statement);
  } catch (const Error& error) {
    throw error.at(statement.line);
  }

  /// Only a statement's own query may have FOR JSON.
  void walk(const syntax::SelectStatement& statement) {
    const auto* document = std::get_if<syntax::Document>(&statement.query->body);
    if (document == nullptr || document->kind == syntax::Document::Kind::XmlPath) return SyntaxWalker::walk(statement);
    walk_all(statement.query->with, document->rows);
  }

  static void walk(const syntax::Document& document) {
    refuse(document.kind == syntax::Document::Kind::XmlPath ? for_xml : nested_for_json);
  }

  static void walk(const syntax::OpenRowset& files) {
    const auto format = files.options.find("format");
    if (format != files.options.end() && equals_ignoring_case(format->second, "delta")) refuse(delta_rowset);
  }

  void walk(const syntax::CommonTable& table) {
    being_defined_.push_back(table.name);
    SyntaxWalker::walk(table);
    being_defined_.pop_back();
  }

  void walk(const syntax::NamedTable& table) {
    const auto is_it = [&](std::string_view name) { return equals_ignoring_case(name, table.name.last()); };
    if (table.name.parts.size() == 1 && std::ranges::any_of(being_defined_, is_it)) {
      refuse(recursive_query, table.name.last());
    }
  }

 private:
  std::vector<std::string_view> being_defined_;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

void check_batch(const syntax::Batch& batch) { BatchCheck().walk(batch.body); }

void check_column_type(const std::string& column, const SqlType& type) {
  const std::string declared = column + " " + type.to_string();
  if (std::ranges::count(unstorable_types, type.id) > 0) refuse(unstorable_type, declared);
  if (type.is_temporal() && type.scale > finest_scale) refuse(seventh_digit, declared);
  check_collation(type.collation);
}

}  // namespace tarn::session::strict
