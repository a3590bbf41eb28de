#include "session/access/authorization.h"

#include "catalog/names.h"
#include "session/access/messages.h"
#include "session/definition/lookup.h"

namespace tarn::session {
namespace {

namespace errors = messages::access;
namespace syntax = tsql::syntax;

/// As the catalog spells it, if it exists.
Securable schema_named(StatementContext& context, const catalog::Database& database, const std::string& name) {
  std::vector<catalog::Schema> schemas = context.transaction.schemas(database);
  catalog::keep_named(schemas, &catalog::Schema::name, name, database.collation);
  return Securable::of(database, schemas.size() == 1 ? schemas.front() : catalog::Schema{.name = name});
}

/// One call for each kind of definition, so that a new kind does not compile without its rule.
class Rules {
 public:
  explicit Rules(StatementContext& context) : context_(context), rights_(context.environment.rights()) {}

  void operator()(const syntax::CreateDatabase& /*statement*/) const {
    if (rights_.has(Permission::CreateAnyDatabase, Securable::server())) return;
    throw Error(errors::database_denied, "CREATE DATABASE", "master");
  }
  void operator()(const syntax::SetRetention& statement) const { on_database(statement.database, Permission::Alter); }
  void operator()(const syntax::SetDatabaseOptions& statement) const {
    on_database(statement.database, Permission::Alter);
  }
  void operator()(const syntax::CreateSchema& /*statement*/) const { on_database("", Permission::CreateSchema); }
  void operator()(const syntax::SetSnapshot& statement) const {
    on_database(statement.source.empty() ? statement.name : statement.source, Permission::Control);
  }
  void operator()(const syntax::ChangeRestorePoint& statement) const {
    using enum syntax::ChangeRestorePoint::Action;
    if (statement.action == Restore) throw Error(errors::action_denied);
    const std::optional<Securable> database = database_named(statement.database);
    if (statement.action == Create && database && rights_.acts_as(*database, catalog::principals::db_backupoperator))
      return;
    on_database(statement.database, Permission::Control);
  }

  void operator()(const syntax::CreateTable& statement) const { create(Permission::CreateTable, statement.name); }
  void operator()(const syntax::CreateTableAs& statement) const { create(Permission::CreateTable, statement.name); }
  void operator()(const syntax::CreateExternalTable& statement) const {
    create(Permission::CreateTable, statement.name);
  }
  void operator()(const syntax::CloneTable& statement) const {
    create(Permission::CreateTable, statement.name);
    read_whole(statement.source, "CLONE OF");
  }
  void operator()(const syntax::CreateView& statement) const {
    const std::optional<Securable> existing = look_up(context_, statement.name).securable;
    if (existing && statement.mode != syntax::CreateView::Mode::Create) return require_change(context_, *existing);
    if (statement.mode != syntax::CreateView::Mode::Alter) create(Permission::CreateView, statement.name);
  }
  void operator()(const syntax::Drop& statement) const {
    for (const syntax::Name& name : statement.names) {
      if (statement.kind == syntax::Drop::Kind::Database) {
        on_database(name.last(), Permission::Control);
      } else if (statement.kind == syntax::Drop::Kind::Schema) {
        const Securable schema = schema_named(context_, context_.state.database, name.last());
        if (!rights_.has(Permission::Control, schema)) on_database("", Permission::AlterAnySchema);
      } else if (const std::optional<Securable> object = look_up(context_, name).securable) {
        require_drop(context_, *object);
      }
    }
  }

  void operator()(const syntax::TruncateTable& statement) const { alter(statement.name); }
  /// These two check their objects as they find them.
  void operator()(const syntax::TransferObject& /*statement*/) const {}
  void operator()(const syntax::CheckIdentity& /*statement*/) const {}
  void operator()(const syntax::AlterTable& statement) const {
    const auto* added = std::get_if<syntax::TableElements>(&statement.action);
    const auto is_computed = [](const syntax::ColumnDeclaration& column) { return column.computed.has_value(); };
    // It could show a column that is denied.
    if (added != nullptr && std::ranges::any_of(added->columns, is_computed))
      read_whole(statement.name, "A computed column");
    alter(statement.name);
  }
  void operator()(const syntax::CreateIndex& statement) const { alter(statement.table); }
  void operator()(const syntax::RenewStructures& statement) const { alter(statement.table); }
  void operator()(const syntax::DropIndexes& statement) const {
    for (const auto& [table, name] : statement.indexes) alter(table);
  }
  void operator()(const syntax::RestoreTable& statement) const { keep_up(statement.name, "RESTORE"); }
  void operator()(const syntax::Optimize& statement) const { keep_up(statement.name, "OPTIMIZE"); }
  void operator()(const syntax::Vacuum& statement) const { keep_up(statement.name, "VACUUM"); }
  void operator()(const syntax::GenerateManifest& statement) const { keep_up(statement.name, "GENERATE"); }
  void operator()(const syntax::DescribeDetail& statement) const { read_whole(statement.name, "DESCRIBE DETAIL"); }
  void operator()(const syntax::DescribeHistory& statement) const { read_whole(statement.name, "DESCRIBE HISTORY"); }

  void operator()(const syntax::ChangeExternalObject& statement) const {
    const catalog::ExternalKind kind = statement.object.kind;
    on_database("", kind == catalog::ExternalKind::Credential   ? Permission::Control
                    : kind == catalog::ExternalKind::DataSource ? Permission::AlterAnyDataSource
                                                                : Permission::AlterAnyFileFormat);
  }
  void operator()(const syntax::ChangeMasterKey& /*statement*/) const { on_database("", Permission::Control); }

 private:
  /// An empty name is the current one's.
  std::optional<Securable> database_named(const std::string& name) const {
    const auto database = name.empty() ? context_.state.database : find_open_database(context_.state, name);
    return database ? std::optional(Securable::of(*database)) : std::nullopt;
  }

  void on_database(const std::string& name, Permission permission) const {
    if (const std::optional<Securable> database = database_named(name)) require(rights_, permission, *database);
  }

  void create(Permission kind, const syntax::Name& name) const {
    require_creation(context_, kind, context_.environment.qualify(name));
  }

  void alter(const syntax::Name& name) const {
    const std::optional<Securable> table = look_up(context_, name).securable;
    if (!table) return;
    require_change(context_, *table);
    // Converting or checking its rows may fail on any of them.
    if (!rights_.reads_whole(*table)) context_.environment.withhold_values_in_errors();
  }

  void read_whole(const syntax::Name& name, std::string_view action) const {
    if (const std::optional<Securable> table = look_up(context_, name).securable)
      return require_whole(rights_, *table, action);
    context_.environment.check_may_know(name, "SELECT", {});
  }

  /// Their results tell of all its files.
  void keep_up(const syntax::Name& name, std::string_view action) const {
    alter(name);
    read_whole(name, action);
  }

  StatementContext& context_;
  const Rights& rights_;
};

}  // namespace

void authorize(StatementContext& context, const syntax::Definition& definition) {
  if (!context.environment.rights().is_administrator()) std::visit(Rules(context), definition);
}

void require_creation(StatementContext& context, Permission kind, const catalog::ObjectName& name) {
  if (name.database.kind == catalog::Database::Kind::Temporary || context.environment.rights().is_administrator())
    return;
  require(context.environment.rights(), kind, Securable::of(name.database));
  if (context.environment.rights().has(Permission::Alter, schema_named(context, name.database, name.schema))) return;
  throw Error(errors::schema_denied, name.schema);
}

void require_change(StatementContext& context, const Securable& object) {
  if (!context.environment.rights().has(Permission::Alter, object)) throw Error(errors::no_object, object.name);
}

void require_drop(StatementContext& context, const Securable& object) {
  const Rights& rights = context.environment.rights();
  if (rights.has(Permission::Control, object)) return;
  if (rights.has(Permission::Alter, object) && rights.has(Permission::Alter, object.holder().value())) return;
  throw Error(errors::drop_denied, object.name);
}

void require_insert(StatementContext& context, const catalog::TableEntry& table) {
  const Rights& rights = context.environment.rights();
  const catalog::Database database = context.transaction.database_named(table.database);
  const Securable securable = Securable::of(database, table);
  if (context.environment.chain_owner(database, {}) != rights.owner_of(securable)) {
    require(rights, Permission::Insert, securable);
  }
}

}  // namespace tarn::session
