#include "catalog/declarations.h"

#include <array>
#include <nlohmann/json.hpp>

#include "catalog/column_types.h"
#include "catalog/messages.h"
#include "delta/value_text.h"
#include "delta/write/random_uuid.h"

namespace tarn::catalog {
namespace {

using Json = nlohmann::json;

constexpr const char* type_key = "tarn.type";
constexpr const char* collation_key = "tarn.collation";
constexpr const char* seed_key = "tarn.identity.seed";
constexpr const char* step_key = "tarn.identity.step";
constexpr const char* computed_key = "tarn.computed";
constexpr const char* persisted_key = "tarn.computed.persisted";
constexpr const char* first_identity_property = "tarn.identityFirst";
constexpr const char* constraints_property = "tarn.constraints";
constexpr const char* counter_property = "tarn.identityCounter";

/// In the order of Constraint::Kind.
constexpr auto kind_names = std::to_array<std::string_view>(
    {"primaryKey", "unique", "foreignKey", "check", "default", "uniqueIndex", "index", "statistics"});

Column read_column(const delta::Schema& schema, size_t position, const delta::Annotations& annotations) {
  const auto annotation = [&](const char* key) {
    const auto found = annotations.find(key);
    return found == annotations.end() ? std::string_view() : found->second;
  };
  const delta::Field& field = schema.fields[position];
  // An empty partition value reads as null, even where the schema forbids nulls.
  const bool is_text = field.type.kind == delta::TypeKind::String || field.type.kind == delta::TypeKind::Binary;
  const bool nullable =
      field.nullable || field.type.kind == delta::TypeKind::Void || (is_text && schema.partition_position(position));
  Column column{field.name, natural_type(field.type), nullable};

  // Another writer may have changed the type and left the annotation.
  if (const auto declared = parse_declared_type(annotation(type_key)); declared && stores(field.type, *declared)) {
    if (is_converted(*declared)) {
      column.declared = declared;
    } else {
      column.type = *declared;
    }
  }
  if (!column.declared) {
    const std::string_view collation = annotation(collation_key);
    column.type =
        column.type.collated(collation.empty() ? Collation() : Collation::find(collation).value_or(Collation()));
  }
  const auto seed = delta::parse_number<int64_t>(annotation(seed_key));
  const auto step = delta::parse_number<int64_t>(annotation(step_key));
  if (seed && step && *step != 0) column.identity = Identity{*seed, *step};
  if (const std::string_view expression = annotation(computed_key); !expression.empty())
    column.computed = Computation{std::string(expression), !annotation(persisted_key).empty()};
  return column;
}

ReferentialAction read_action(const Json& key, const char* event) {
  using enum ReferentialAction;
  if (!key.contains(event)) return None;
  for (const ReferentialAction action : {Cascade, SetNull, SetDefault}) {
    if (key[event].get<std::string>() == name_of(action)) return action;
  }
  throw Error(messages::damaged_property, constraints_property, "an unknown action.");
}

std::vector<Constraint> read_constraints(std::string_view text) try {
  std::vector<Constraint> constraints;
  const std::vector<std::string> none;
  for (const Json& item : Json::parse(text)) {
    const auto* const kind = std::ranges::find(kind_names, item.at("kind").get<std::string>());
    if (kind == kind_names.end()) throw Error(messages::damaged_property, constraints_property, "an unknown kind.");
    constraints.push_back(
        {.kind = static_cast<Constraint::Kind>(kind - kind_names.begin()),
         .name = item.at("name"),
         .columns = item.value("columns", none),
         .expression = item.value("expression", ""),
         .referenced_table = item.value("referencedTable", 0),
         .referenced_columns = item.value("referencedColumns", none),
         .enforced = item.value("enforced", true),
         .trusted = item.value("trusted", true),
         .layout = IndexLayout{item.value("clustered", false), item.value("columnstore", false),
                               item.value("descending", std::vector<size_t>()), item.value("included", none)},
         .on_delete = read_action(item, "onDelete"),
         .on_update = read_action(item, "onUpdate")});
  }
  return constraints;
} catch (const Json::exception& failure) {
  throw Error(messages::damaged_property, constraints_property, failure.what());
}

Json to_json(const Constraint& constraint) {
  Json item{{"kind", kind_names.at(static_cast<size_t>(constraint.kind))},
            {"name", constraint.name},
            {"columns", constraint.columns},
            {"enforced", constraint.enforced}};
  if (!constraint.expression.empty()) item["expression"] = constraint.expression;
  if (!constraint.trusted) item["trusted"] = false;
  if (const IndexLayout& layout = constraint.layout; layout != IndexLayout()) {
    item["clustered"] = layout.clustered;
    item["columnstore"] = layout.columnstore;
    item["descending"] = layout.descending;
    item["included"] = layout.included;
  }
  if (constraint.kind == Constraint::Kind::ForeignKey) {
    item["referencedTable"] = constraint.referenced_table;
    item["referencedColumns"] = constraint.referenced_columns;
    if (constraint.on_delete != ReferentialAction::None) item["onDelete"] = name_of(constraint.on_delete);
    if (constraint.on_update != ReferentialAction::None) item["onUpdate"] = name_of(constraint.on_update);
  }
  return item;
}

}  // namespace

TablePointer make_table(const TableEntry& entry, std::shared_ptr<const delta::Snapshot> snapshot) {
  Table table{entry, std::move(snapshot)};
  const delta::Metadata& metadata = table.snapshot->metadata();
  const delta::Schema& schema = table.snapshot->schema();
  const bool is_annotated = metadata.schema_json.find(own_property_prefix) != std::string::npos;
  const auto annotations =
      is_annotated ? delta::column_annotations(metadata) : std::vector<delta::Annotations>(schema.fields.size());
  for (size_t column = 0; column < schema.fields.size(); ++column) {
    table.columns.push_back(read_column(schema, column, annotations.at(column)));
  }
  if (const auto text = metadata.property(constraints_property)) table.constraints = read_constraints(*text);
  return std::make_shared<const Table>(std::move(table));
}

TablePointer with_snapshot(const Table& table, std::shared_ptr<const delta::Snapshot> snapshot) {
  if (snapshot->metadata() != table.snapshot->metadata()) return make_table(table.entry, std::move(snapshot));
  return std::make_shared<const Table>(table.entry, std::move(snapshot), table.columns, table.constraints);
}

void declare_type(delta::Definition& definition, size_t column, const SqlType& type) {
  const bool is_natural = natural_type(stored_type(type)) == type.collated({});
  const bool is_collated = type.collation != Collation();
  definition.annotate(column, collation_key, is_collated ? std::optional(type.collation.name()) : std::nullopt);
  definition.annotate(column, type_key, is_natural ? std::nullopt : std::optional(type.to_string()));
}

void declare_identity(delta::Definition& definition, size_t column, const Identity& identity) {
  definition.annotate(column, seed_key, std::to_string(identity.seed));
  definition.annotate(column, step_key, std::to_string(identity.step));
  restart_identity(definition);
}

void declare_computation(delta::Definition& definition, size_t column, const Computation& computation) {
  definition.annotate(column, computed_key, computation.expression);
  if (computation.persisted) definition.annotate(column, persisted_key, "true");
}

void declare_constraints(delta::Definition& definition, std::span<const Constraint> constraints) {
  Json items = Json::array();
  for (const Constraint& constraint : constraints) items.push_back(to_json(constraint));
  definition.set_property(constraints_property, constraints.empty() ? std::nullopt : std::optional(items.dump()));
}

std::string identity_counter(const Table& table) {
  const delta::Metadata& metadata = table.snapshot->metadata();
  return "identity/" + metadata.id + "/" + std::string(metadata.property(counter_property).value_or(""));
}

void restart_identity(delta::Definition& definition, std::optional<int64_t> first) {
  definition.set_property(counter_property, delta::random_uuid());
  definition.set_property(first_identity_property, first ? std::optional(std::to_string(*first)) : std::nullopt);
}

int64_t first_identity(const Table& table, const Identity& identity) {
  const auto text = table.snapshot->metadata().property(first_identity_property);
  return delta::parse_number<int64_t>(text.value_or("")).value_or(identity.seed);
}

}  // namespace tarn::catalog
