#include <algorithm>
#include <array>

#include "session/routines/stored.h"
#include "session/system/types.h"
#include "session/system/view_declaration.h"

// Types, columns and parameters in ODBC's terms, for the procedures of catalog_procedures.cpp.
namespace tarn::session {
namespace {

struct DriverType {
  TypeId id;
  /// ODBC 3's number for it.
  int code;
  /// SS_DATA_TYPE, the wire types of SQL Server 6.
  int not_null_code, nullable_code;
};

constexpr int odbc_date = 91;
constexpr int odbc_timestamp = 93;

// Where several have one code, the best match comes first.
constexpr auto driver_types = std::to_array<DriverType>({
    {TypeId::DateTimeOffset, -155, 0, 0},
    {TypeId::Time, -154, 0, 0},
    {TypeId::Xml, -152, 0, 0},
    {TypeId::UniqueIdentifier, -11, 37, 37},
    {TypeId::NText, -10, 35, 35},
    {TypeId::NVarChar, -9, 39, 39},
    {TypeId::NChar, -8, 47, 39},
    {TypeId::Bit, -7, 50, 50},
    {TypeId::TinyInt, -6, 48, 38},
    {TypeId::BigInt, -5, 63, 108},
    {TypeId::Image, -4, 34, 34},
    {TypeId::VarBinary, -3, 37, 37},
    {TypeId::Binary, -2, 45, 37},
    {TypeId::Text, -1, 35, 35},
    {TypeId::Char, 1, 47, 39},
    {TypeId::Numeric, 2, 63, 108},
    {TypeId::Decimal, 3, 55, 106},
    {TypeId::Money, 3, 60, 110},
    {TypeId::SmallMoney, 3, 122, 110},
    {TypeId::Int, 4, 56, 38},
    {TypeId::SmallInt, 5, 52, 38},
    {TypeId::Float, 6, 62, 109},
    {TypeId::Real, 7, 59, 109},
    {TypeId::VarChar, 12, 39, 39},
    {TypeId::Date, odbc_date, 0, 0},
    {TypeId::DateTime2, odbc_timestamp, 0, 0},
    {TypeId::DateTime, odbc_timestamp, 61, 111},
    {TypeId::SmallDateTime, odbc_timestamp, 58, 111},
});

/// ODBC 2 numbers dates and timestamps otherwise, and ODBC 3 also gives them one code with a subcode.
struct Codes {
  int odbc2, general;
  std::optional<int> subcode;
};

Codes codes_of(const DriverType& type) {
  constexpr int datetime = 9;
  if (type.code == odbc_date) return {9, datetime, 1};
  if (type.code == odbc_timestamp) return {11, datetime, 3};
  return {type.code, type.code, SqlType{type.id}.is_temporal() ? std::optional(0) : null};
}

bool has_length(const SqlType& type) { return type.is_text() || type.is_binary() || type.id == TypeId::Xml; }
bool is_exact(const SqlType& type) { return type.is_integer() || type.is_decimal() || type.is_money(); }
Cell radix(const SqlType& type) { return Cell::only_if(is_exact(type) || type.is_float(), type.is_float() ? 2 : 10); }
bool has_scale(const SqlType& type) { return is_exact(type) || type.is_temporal(); }

/// In digits or characters. Zero stands for (max).
int size_of(const SqlType& type) {
  if (type.id == TypeId::UniqueIdentifier) return 36;
  return has_length(type) ? legacy_large_length(type.id).value_or(std::max(type.length, 0)) : measure(type).precision;
}

/// The bytes of a value in the C type that ODBC uses for it by default.
int buffer_length(const SqlType& type) {
  if (has_length(type)) return size_of(type) * (type.is_unicode() ? 2 : 1);
  if (type.is_decimal() || type.is_money()) return type.precision + 2;
  if (!type.is_temporal()) return measure(type).length;
  return type.id == TypeId::Date ? 6 : type.id == TypeId::Time ? 12 : type.id == TypeId::DateTimeOffset ? 20 : 16;
}

Cell literal_prefix(const SqlType& type) {
  if (type.is_number()) return Cell::only_if(type.is_money(), "$");
  return type.is_binary() ? "0x" : type.is_unicode() || type.id == TypeId::Xml ? "N'" : "'";
}

Cell parameters_of(const SqlType& type) {
  if (type.is_decimal()) return "precision,scale";
  if (type.is_temporal()) return Cell::only_if(type.scale > 0, "scale");
  const bool fixed = type.id == TypeId::Binary || type.id == TypeId::Char || type.id == TypeId::NChar;
  return Cell::only_if(type.length > 0, fixed ? "length" : "max length");
}

int searchable(const SqlType& type) {
  enum : uint8_t { never, like_only, all_but_like, always };
  if (type.is_max()) return type.is_text() ? like_only : never;
  return type.is_text() || type.is_temporal() ? always : all_but_like;
}

Rows types(const ViewContext& /*context*/) {
  Rows rows;
  for (const DriverType& driver : driver_types) {
    const SqlType& type = system_type(driver.id).widest;
    const Codes codes = codes_of(driver);
    const int scale = measure(type).scale;
    const bool scale_varies = type.is_decimal() || (type.is_temporal() && type.scale > 0);
    const bool counts = type.is_number() && type.id != TypeId::Bit;
    rows.push_back({type_name(type.id), driver.code, codes.odbc2, size_of(type), literal_prefix(type),
                    Cell::only_if(!type.is_number() && !type.is_binary(), "'"), parameters_of(type),
                    type.is_text() || type.id == TypeId::Xml, searchable(type),
                    Cell::only_if(counts, type.id == TypeId::TinyInt), type.is_money(), Cell::only_if(counts, 0),
                    Cell::only_if(has_scale(type), scale_varies ? 0 : scale), Cell::only_if(has_scale(type), scale),
                    codes.general, codes.subcode, radix(type), rows.size()});
  }
  return rows;
}

std::vector<Cell> column_row(const ListedColumn& listed) {
  const SqlType& type = listed.type();
  const catalog::Column& column = listed.column;
  const DriverType& driver = *std::ranges::find(driver_types, type.id, &DriverType::id);
  const Codes codes = codes_of(driver);
  const std::string_view suffix = !column.identity ? "" : type.is_decimal() ? "() identity" : " identity";
  return {listed.owner.id,
          listed.owner.schema.name,
          listed.owner.name,
          column.name,
          driver.code,
          codes.odbc2,
          std::string(type_name(type.id)).append(suffix),
          size_of(type),
          buffer_length(type),
          Cell::only_if(has_scale(type), measure(type).scale),
          radix(type),
          column.nullable,
          listed.default_text(),
          codes.general,
          codes.subcode,
          Cell::only_if(has_length(type), buffer_length(type)),
          listed.id,
          column.computed.has_value(),
          column.identity.has_value(),
          column.nullable ? driver.nullable_code : driver.not_null_code};
}

Rows columns(const ViewContext& context) {
  Rows rows;
  for_each_column(context, [&](const ListedColumn& listed) { rows.push_back(column_row(listed)); });
  return rows;
}

Rows parameters(const ViewContext& context) {
  enum Role : uint8_t { input = 1, input_and_output = 2, return_value = 5 };
  Rows rows;
  for (const catalog::Routine& routine : context.state.catalog().routines(context.database)) {
    const Object owner = Object::of(routine);
    const auto add = [&](const catalog::Column& column, int position, Role role) {
      rows.emplace_back(column_row({owner, nullptr, column, position, nullptr})).emplace_back(int{role});
    };
    const auto syntax =
        find_stored(context.state, {context.database, routine.schema.name, routine.name}).value().syntax;
    if (routine.kind == catalog::RoutineKind::Procedure) add({"@RETURN_VALUE", {TypeId::Int}, false}, 0, return_value);
    if (routine.kind == catalog::RoutineKind::ScalarFunction) add({"@RETURN_VALUE", syntax->result}, 0, return_value);
    for (int position = 0; const tsql::syntax::Parameter& parameter : syntax->program.parameters) {
      add({parameter.spelling, parameter.type}, ++position, parameter.output ? input_and_output : input);
    }
  }
  return rows;
}

}  // namespace

std::vector<SystemView> driver_views() {
  const std::string column_columns =
      "object_id int, TABLE_OWNER sysname, TABLE_NAME sysname, COLUMN_NAME sysname, DATA_TYPE smallint, "
      "ODBC2_TYPE smallint, TYPE_NAME sysname, PRECISION int, LENGTH int, SCALE smallint, RADIX smallint, "
      "NULLABLE smallint, COLUMN_DEF nvarchar(4000), SQL_DATA_TYPE smallint, SQL_DATETIME_SUB smallint, "
      "CHAR_OCTET_LENGTH int, ORDINAL_POSITION int, SS_IS_COMPUTED smallint, SS_IS_IDENTITY smallint, SS_DATA_TYPE "
      "tinyint";
  return {
      {"sys", "spt_datatype_info", types,
       "TYPE_NAME sysname, DATA_TYPE smallint, ODBC2_TYPE smallint, PRECISION int, LITERAL_PREFIX varchar(32), "
       "LITERAL_SUFFIX varchar(32), CREATE_PARAMS varchar(32), CASE_SENSITIVE smallint, SEARCHABLE smallint, "
       "UNSIGNED_ATTRIBUTE smallint, MONEY smallint, AUTO_INCREMENT smallint, MINIMUM_SCALE smallint, "
       "MAXIMUM_SCALE smallint, SQL_DATA_TYPE smallint, SQL_DATETIME_SUB smallint, NUM_PREC_RADIX int, RANK int"},
      {"sys", "spt_columns", columns, column_columns},
      {"sys", "spt_parameters", parameters, column_columns + ", COLUMN_TYPE smallint"},
  };
}

}  // namespace tarn::session
