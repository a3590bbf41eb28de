// The statements that make, change and drop tables.
#include "base/overloaded.h"
#include "catalog/messages.h"
#include "catalog/open_transaction.h"
#include "catalog/redefinition.h"
#include "catalog/table_editor.h"
#include "delta/write/clone.h"
#include "delta/write/features.h"

namespace tarn::catalog {
namespace {

using Kind = Object::Kind;

constexpr const char* deletion_vectors = "delta.enableDeletionVectors";

/// As Spark names them.
std::string operation_of(const Alteration& alteration) {
  return std::visit(
      Overloaded{
          [](const AddColumn&) { return "ADD COLUMNS"; }, [](const DropColumn&) { return "DROP COLUMNS"; },
          [](const RenameColumn&) { return "RENAME COLUMN"; }, [](const AlterColumn&) { return "CHANGE COLUMN"; },
          [](const AddConstraint&) { return "ADD CONSTRAINT"; },
          [](const DropConstraint&) { return "DROP CONSTRAINT"; }, [](const Reseed&) { return "SET TBLPROPERTIES"; },
          [](const SetProperties&) { return "SET TBLPROPERTIES"; }},
      alteration);
}

/// The id of the table that a constraint refers to, or 0.
int target_of(const Constraint& constraint, const Table& table) {
  if (constraint.kind != Constraint::Kind::ForeignKey) return 0;
  return constraint.referenced_table == 0 ? table.entry.id : constraint.referenced_table;
}

void check_writable(const Table& table, const delta::Changes& changes) {
  delta::check_writable(*table.snapshot, {!changes.added.empty(), !changes.removed.empty()}, table.entry.full_name());
}

}  // namespace

Database OpenTransaction::check_table_change(const TableEntry& entry) {
  Database database = database_of(entry);
  check_change(database, database.kind == Database::Kind::Lakehouse ? &entry : nullptr);
  if (database.kind != Database::Kind::Temporary) pinned_.hold(Pins::writers_of(entry), 0);
  return database;
}

TableEntry OpenTransaction::place_in_lakehouse(const ObjectName& name) {
  check_folder_name(name.name);
  const auto location = services_.lakehouses.lakehouse(name.database.name).place_for(name.schema, name.name);
  if (!location) throw Error(messages::unusable_name, name.schema, "a table has the folder of that schema");
  return services_.lakehouses.entry(name.database.name, {name.schema, name.name, *location});
}

TablePointer OpenTransaction::begin_table(const ObjectName& name, Step& first) {
  if (name.database.kind == Database::Kind::Lakehouse && !name.database.read_only) {
    const TableEntry entry = place_in_lakehouse(check_new_name(name));
    check_change(name.database, &entry);
    // Another writer may be making the same table, so only what is empty goes.
    first.folder = std::make_unique<Cleanup>([folder = entry.location] { remove_if_empty(folder); });
    return std::make_shared<const Table>(entry, delta::Snapshot::empty(services_.stores.locate(entry.location)));
  }

  check_change(name.database);
  const ObjectName checked = check_new_name(name);
  Object table{.database = name.database.name, .schema = checked.schema, .name = checked.name};
  TemporarySpace::Allotment home;
  if (name.database.kind == Database::Kind::Temporary) {
    if (!name.name.starts_with('#')) throw Error(messages::unusable_name, name.name, "a name in tempdb starts with #");
    home = services_.temporary_space.allot();
    table.id = home.id;
  } else {
    table.remote_folder = journal().objects().find(name.database.id)->remote_folder;
    // A folder can be ahead of the catalog, if that was restored from a backup.
    do {
      table.id = services_.warehouses.new_id(Kind::Table);
      home.place = services_.warehouses.folders().place(table);
    } while (home.place.store->status(home.place.location));
    pinned_.hold(Pins::writers_of({.id = table.id}), 0);
    first.folder = std::make_unique<Cleanup>([place = home.place] {
      place.store->remove(place.location);
      if (place.store->is_remote()) return;
      const std::filesystem::path tables = std::filesystem::path(place.location).parent_path();
      // These are left of a warehouse that was never committed.
      if (place.store->status(tables.parent_path() / "Tables")) return;
      remove_if_empty(tables);
      remove_if_empty(tables.parent_path());
    });
  }
  const TableEntry entry{table.id, table.database, schema_of(table), table.name, home.place.location};
  auto empty = std::make_shared<const Table>(entry, delta::Snapshot::empty(home.place));
  table.content = std::make_shared<TableContent>(empty, std::move(home.release));
  journal().put(std::move(table));
  return empty;
}

TablePointer OpenTransaction::redefine(const TablePointer& table, Step step) {
  if (step.changes.empty()) return table;
  step.defines = true;
  suit_manifest(*table, step);
  TablePointer after = journal().add(table, std::move(step));
  record_constraints(*after);
  return after;
}

void OpenTransaction::record_constraints(const Table& table) {
  const ObjectPointer owner = object_of(table.entry);
  if (!owner) {
    if (std::ranges::any_of(table.constraints, &Constraint::referenced_table)) {
      throw Error(messages::unsupported, "foreign keys between lakehouse tables");
    }
    return;
  }
  std::map<std::string, int> wanted;
  for (const Constraint& constraint : table.constraints) {
    if (!constraint.is_index()) wanted.emplace(constraint.name, target_of(constraint, table));
  }
  const auto in_schema = objects_of(owner->database).in(owner->database, owner->schema);
  for (const ObjectPointer& object : std::vector(in_schema.begin(), in_schema.end())) {
    if (object->owner != owner->id) continue;
    const auto found = wanted.find(object->name);
    if (found != wanted.end() && found->second == object->target) {
      wanted.erase(found);
    } else {
      journal().drop(*object);
    }
  }
  for (const auto& [name, target] : wanted) {
    if (objects_of(owner->database).namesake({.database = owner->database, .schema = owner->schema, .name = name})) {
      throw Error(messages::object_name_taken, name);
    }
    const bool is_temporary = owner->database == temporary_database;
    journal().put({.id = is_temporary ? --visit_.last_constraint_id : services_.warehouses.new_id(Kind::Constraint),
                   .kind = Kind::Constraint,
                   .database = owner->database,
                   .schema = owner->schema,
                   .name = name,
                   .owner = owner->id,
                   .target = target});
  }
}

void OpenTransaction::check_foreign_keys(const Table& table) {
  for (const Constraint& key : table.constraints) {
    if (key.referenced_table == 0) continue;
    const ObjectPointer parent = objects_of(table.entry.database).find(key.referenced_table);
    if (!parent || !has_key(*current(entry_of(*parent)), key.referenced_columns)) {
      throw Error(messages::key_is_referenced, key.name);
    }
  }
  for (const TableEntry& entry : referencing(table.entry)) {
    const TablePointer child = current(entry);
    for (const Constraint& key : child->constraints) {
      if (target_of(key, *child) == table.entry.id && !has_key(table, key.referenced_columns)) {
        throw Error(messages::key_is_referenced, key.name);
      }
    }
  }
}

TableEntry OpenTransaction::create_table(const ObjectName& name, const TableDefinition& definition) {
  Step step{.information = {.operation = "CREATE TABLE", .is_blind_append = true}};
  const TablePointer empty = begin_table(name, step);
  SetProperties properties{{definition.properties.begin(), definition.properties.end()}};
  const auto is_set = [](const auto& property) { return equals_ignoring_case(property.first, deletion_vectors); };
  // A lakehouse's other readers and writers may not know deletion vectors.
  if (name.database.kind != Database::Kind::Lakehouse && std::ranges::none_of(definition.properties, is_set)) {
    properties.properties.emplace(deletion_vectors, "true");
  }
  Redefinition table(*empty);
  table.apply(properties);
  for (const ColumnDefinition& column : definition.columns) table.apply(AddColumn{column});
  for (const Constraint& constraint : definition.constraints) table.apply(AddConstraint{constraint});
  step.changes = table.finish();
  return redefine(empty, std::move(step))->entry;
}

TableEntry OpenTransaction::clone_table(const ObjectName& name, const TableEntry& source,
                                        std::optional<int64_t> as_of) {
  if (source.database == temporary_database) throw Error(messages::unsupported, "cloning a temporary table");
  const TablePointer original = open(source, as_of);
  if (as_of) wait_for_vacuum(source);
  Step step{.information = {.operation = "CLONE",
                            .parameters = {{"source", source.full_name()},
                                           {"sourceVersion", std::to_string(original->snapshot->version())}}}};
  const TablePointer empty = begin_table(name, step);
  step.files = std::make_unique<delta::NewFiles>(empty->snapshot->place());
  // Tarn never removes the files of a read-only lakehouse.
  const Database home = database_of(source);
  step.changes = delta::clone(*original->snapshot, *step.files, home.read_only && !home.source);
  const TablePointer copy = advanced(*empty, step.changes);
  Redefinition detached(*copy);
  detached.detach_constraints();
  step.changes.append(detached.finish());
  const TablePointer clone = redefine(empty, std::move(step));
  copy_identity(*original, *clone);
  return clone->entry;
}

void OpenTransaction::drop_table(const TableEntry& entry) {
  check_table_change(entry);
  const ObjectPointer table = object_of(entry);
  if (!table) {
    const Draft* draft = journal().draft(entry.id);
    const auto seen = seen_.find(entry.id);
    return journal().add({entry, std::nullopt,
                          draft != nullptr      ? draft->base()
                          : seen != seen_.end() ? seen->second
                                                : nullptr});
  }
  const Objects& objects = objects_of(entry.database);
  for (const ObjectPointer& key : objects.references_to(*table)) {
    if (key->owner != table->id) throw Error(messages::drop_of_referenced, entry.full_name(), key->name);
  }
  record_constraints({entry});
  journal().drop(*table);
}

void OpenTransaction::rename_table(const TableEntry& entry, const std::string& name) {
  if (const ObjectPointer table = object_of(entry)) return rename_object(*table, name);
  const Database database = check_table_change(entry);
  if (name == entry.name) return;
  if (services_.lakehouses.is_remote(database.name)) {
    throw Error(messages::unsupported, "renaming a lakehouse's table in an object store");
  }
  const TableEntry renamed = place_in_lakehouse(check_new_name({database, entry.schema.name, name}));
  check_change(database, &renamed);
  journal().add({entry, renamed});
}

void OpenTransaction::alter_table(const TableEntry& entry, const Alteration& alteration) {
  check_table_change(entry);
  const TablePointer before = current(entry);
  Redefinition table(*before);
  std::visit([&](const auto& change) { table.apply(change); }, alteration);
  Step step{table.finish(), {.operation = operation_of(alteration)}};
  check_writable(*before, step.changes);
  const TablePointer after = redefine(before, std::move(step));

  if (const auto* rename = std::get_if<RenameColumn>(&alteration)) {
    for (const TableEntry& referring : referencing(entry)) {
      const TablePointer child = current(referring);
      Redefinition keys(*child);
      keys.follow_rename(entry.id, *rename);
      redefine(child, {keys.finish(), {.operation = operation_of(SetProperties{})}});
    }
  }
  if (const auto* reseed = std::get_if<Reseed>(&alteration); reseed != nullptr && reseed->last)
    update_identity(*after, [&](std::optional<int64_t>) { return reseed->last.value(); });
  if (std::holds_alternative<DropConstraint>(alteration)) check_foreign_keys(*after);
}

void OpenTransaction::truncate_table(const TableEntry& entry) {
  check_table_change(entry);
  for (const TableEntry& referring : referencing(entry)) {
    const TablePointer child = current(referring);
    for (const Constraint& key : child->constraints) {
      if (key.referenced_table == entry.id && key.enforced) {
        throw Error(messages::truncation_of_referenced, entry.full_name(), key.name);
      }
    }
  }
  const TablePointer table = current(entry);
  delta::Definition definition(*table->snapshot);
  if (std::ranges::any_of(table->columns, [](const Column& column) { return column.identity.has_value(); })) {
    restart_identity(definition);
  }
  Step step{definition.changes(), {.operation = "TRUNCATE"}};
  step.changes.removed = table->snapshot->files();
  check_writable(*table, step.changes);
  redefine(table, std::move(step));
}

TableChange OpenTransaction::restore_table(const TableEntry& entry, PointInHistory point) {
  if (entry.database == temporary_database) throw Error(messages::unsupported, "restoring a temporary table");
  check_table_change(entry);
  const TablePointer before = current(entry);
  const TablePointer earlier = pinned(open_earlier(entry, point));
  wait_for_vacuum(entry);
  Step step{delta::restoration(*before->snapshot, *earlier->snapshot),
            {.operation = "RESTORE", .parameters = {{"version", std::to_string(earlier->snapshot->version())}}}};
  check_writable(*before, step.changes);
  const bool removes = !step.changes.removed.empty();
  const TablePointer after = redefine(before, std::move(step));
  check_foreign_keys(*after);
  // Rows that were there all along may lack the parents that a restored foreign key needs.
  return {after, rows_in(*after, after->snapshot->files()), removes};
}

std::unique_ptr<TableEditor> OpenTransaction::edit(TablePointer table, Operation operation) {
  check_table_change(table->entry);
  return make_editor(table, operation, [this, table](Step step) {
    check_table_change(table->entry);
    return journal().add(table, std::move(step));
  });
}

}  // namespace tarn::catalog
