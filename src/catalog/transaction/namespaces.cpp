// Databases, schemas, views and routines, and the checks that every change passes first.
#include <array>

#include "catalog/messages.h"
#include "catalog/open_transaction.h"

namespace tarn::catalog {
namespace {

using Kind = Object::Kind;

constexpr int default_retention_days = 30;
constexpr int max_retention_days = 120;

bool is_reserved_schema(std::string_view name) {
  return std::ranges::any_of(std::array<std::string_view, 4>{default_schema, "guest", "INFORMATION_SCHEMA", "sys"},
                             [&](std::string_view reserved) { return equals_ignoring_case(name, reserved); });
}

/// A copy, since the caller drops them.
std::vector<ObjectPointer> copy_of(std::span<const ObjectPointer> objects) { return {objects.begin(), objects.end()}; }

}  // namespace

void OpenTransaction::check_change(const Database& database, const TableEntry* lakehouse_item) {
  if (database.kind == Database::Kind::System) {
    throw Error(messages::holds_no_objects, database.name, "make a warehouse with CREATE DATABASE, and USE it");
  }
  if (database.read_only) throw Error(messages::read_only_database, database.name);
  if (database.kind == Database::Kind::Temporary) return;
  if (database.kind == Database::Kind::Warehouse && !journal().objects().find(database.id)) {
    throw Error(messages::object_is_gone, database.name);
  }

  const std::string ours = lakehouse_item != nullptr ? lakehouse_item->full_name() : database.name;
  if (const auto& change = journal().folder_change()) throw Error(messages::not_atomic, change->from.full_name(), ours);
  for (auto& [id, draft] : journal().drafts()) {
    const TableEntry& other = draft.base()->entry;
    if (other.database == temporary_database || (lakehouse_item != nullptr && lakehouse_item->id == id)) continue;
    if (lakehouse_item != nullptr || id < Warehouses::first_object_id) {
      throw Error(messages::not_atomic, other.full_name(), ours);
    }
  }
  if (lakehouse_item == nullptr) return;
  for (const int id : journal().edited()) {
    const ObjectPointer before = journal().base().find(id);
    throw Error(messages::not_atomic, (before ? before : journal().objects().find(id))->full_name(), ours);
  }
}

ObjectName OpenTransaction::check_new_name(const ObjectName& name, int renamed) {
  check_name(name.name);
  std::vector<Schema> named = schemas(name.database);
  keep_named(named, &Schema::name, name.schema, name.database.collation);
  if (named.size() != 1) throw Error(messages::schema_is_absent, name.schema);
  const std::string& schema = named.front().name;

  const Object wanted{.id = renamed, .database = name.database.name, .schema = schema, .name = name.name};
  bool is_taken = objects_of(name.database.name).namesake(wanted) != nullptr;
  if (name.database.kind == Database::Kind::Lakehouse) {
    const std::optional<TableEntry> table = find_table(name.database, schema, name.name);
    is_taken |= table && table->schema.name == schema && table->name == name.name;
  }
  if (is_taken) throw Error(messages::object_name_taken, name.name);
  return {name.database, schema, name.name};
}

void OpenTransaction::rename_object(const Object& object, const std::string& name) {
  const Database database = database_named(object.database);
  check_change(database);
  if (name == object.name) return;
  Object renamed = object;
  renamed.name = check_new_name({database, object.schema, name}, object.id).name;
  journal().put(std::move(renamed));
}

void OpenTransaction::transfer(int object, const std::string& schema) {
  const ObjectPointer whole = journal().objects().find(object);
  const Database database = database_named(whole->database);
  check_change(database);
  for (const ObjectPointer& part : copy_of(journal().objects().in(whole->database, whole->schema))) {
    if (part->id != object && part->owner != object) continue;
    Object moved = *part;
    moved.schema = check_new_name({database, schema, part->name}).schema;
    journal().put(std::move(moved));
  }
}

void OpenTransaction::claim_database_name(const std::string& name) {
  check_folder_name(name, WarehouseFolders::suffix);
  for (const Database& other : databases()) {
    if (equals_ignoring_case(other.name, name)) throw Error(messages::database_name_taken, other.name);
  }
  // A lakehouse of this name, whose folder has gone, may have left views.
  for (const ObjectPointer& left : copy_of(journal().objects().in(name))) journal().drop(*left);
}

void OpenTransaction::create_database(const std::string& name, Collation collation) {
  claim_database_name(name);
  if (services_.stores.options().warehouse_location.empty()) services_.store->admit_local_warehouse();
  journal().put({.id = services_.warehouses.new_id(Kind::Database),
                 .kind = Kind::Database,
                 .database = name,
                 .definition = collation.name(),
                 .retention_days = default_retention_days,
                 .remote_folder = services_.warehouses.folders().new_remote_folder(name)});
  check_change(database_named(name));
}

void OpenTransaction::drop_database(const Database& database) {
  if (database.kind != Database::Kind::Warehouse) throw Error(messages::database_not_droppable, database.name);
  check_change(database.source ? database_named(database.source->name) : database);
  for (const ObjectPointer& object : copy_of(journal().objects().all())) {
    if (object->database == database.name || object->target == database.id) journal().drop(*object);
  }
}

void OpenTransaction::set_retention(const Database& database, int days) {
  if (database.kind != Database::Kind::Warehouse) {
    throw Error(messages::holds_no_objects, database.name, "only a warehouse has a retention period");
  }
  if (days < 1 || days > max_retention_days) throw Error(messages::retention_out_of_range, max_retention_days);
  check_change(database);
  Object changed = *journal().objects().find(database.id);
  changed.retention_days = days;
  journal().put(std::move(changed));
}

void OpenTransaction::create_schema(const Database& database, const std::string& name) {
  if (database.kind == Database::Kind::Temporary) {
    throw Error(messages::holds_no_objects, database.name, "it has only temporary tables");
  }
  check_change(database);
  database.kind == Database::Kind::Lakehouse ? check_folder_name(name) : check_name(name);
  const auto has_its_name = [&](const Schema& other) { return same_name(other.name, name, database.collation); };
  if (is_reserved_schema(name) || std::ranges::any_of(schemas(database), has_its_name)) {
    throw Error(messages::object_name_taken, name);
  }
  journal().put({.id = services_.warehouses.new_id(Kind::Schema),
                 .kind = Kind::Schema,
                 .database = database.name,
                 .schema = name});
}

void OpenTransaction::drop_schema(const Database& database, const std::string& name) {
  if (is_reserved_schema(name)) throw Error(messages::schema_not_droppable, name, "it is built in");
  for (const TableEntry& table : tables(database)) {
    if (table.schema.name == name) throw Error(messages::schema_holds_object, name, table.name);
  }
  const auto held = journal().objects().in(database.name, name);
  if (!held.empty() && held.back()->kind != Kind::Schema) {
    throw Error(messages::schema_holds_object, name, held.back()->name);
  }

  // A lakehouse's schema may be an object, an empty folder or both.
  const ObjectPointer object = held.empty() ? nullptr : held.front();
  const Lakehouse lakehouse = services_.lakehouses.lakehouse(database.name);
  const bool is_folder =
      database.kind == Database::Kind::Lakehouse && std::ranges::count(lakehouse.schemas(), name) > 0;
  if (!object && !is_folder) throw Error(messages::schema_not_droppable, name, "it does not exist");
  const TableEntry folder{
      .database = database.name, .schema = {.name = name}, .location = lakehouse.schema_folder(name)};
  check_change(database, is_folder ? &folder : nullptr);
  if (object) journal().drop(*object);
  if (is_folder) journal().add(FolderChange{folder});
}

void OpenTransaction::create_view(const ObjectName& name, const std::string& definition, bool replace) {
  store_text(name, Kind::View, definition, replace);
}

void OpenTransaction::create_routine(const ObjectName& name, RoutineKind kind, const std::string& definition,
                                     bool replace) {
  store_text(name, static_cast<Kind>(kind), definition, replace);
}

void OpenTransaction::store_text(const ObjectName& name, Kind kind, const std::string& definition, bool replace) {
  if (name.database.kind == Database::Kind::Temporary) {
    throw Error(messages::holds_no_objects, name.database.name, "it has only temporary tables");
  }
  check_change(name.database);
  if (const ObjectPointer old = replace ? find_object(name.database, kind, name.schema, name.name) : nullptr) {
    Object replacement = *old;
    replacement.definition = definition;
    return journal().put(std::move(replacement));
  }
  const ObjectName checked = check_new_name(name);
  journal().put({.id = services_.warehouses.new_id(kind),
                 .kind = kind,
                 .database = name.database.name,
                 .schema = checked.schema,
                 .name = checked.name,
                 .definition = definition});
}

void OpenTransaction::drop_view(const View& view) {
  check_change(database_named(view.database));
  journal().drop(*journal().objects().find(view.id));
}

void OpenTransaction::rename_view(const View& view, const std::string& name) {
  const ObjectPointer object = journal().objects().find(view.id);
  rename_object(*object, name);
}

}  // namespace tarn::catalog
