#include "session/system/catalog_procedures.h"

#include <algorithm>
#include <array>

// A null argument matches every name. A qualifier other than the current database matches nothing.
namespace tarn::session {
namespace {

std::string table_parameters() {
  return "@table_name nvarchar(384) = NULL, @table_owner nvarchar(384) = NULL, @table_qualifier sysname = NULL";
}

std::string in_database(const std::string& qualifier) {
  return "ISNULL(NULLIF(" + qualifier + ", ''), DB_NAME()) = DB_NAME()";
}

std::string is(const std::string& column, const std::string& name) {
  return " AND (" + name + " IS NULL OR " + column + " = " + name + ")";
}

std::string matches(const std::string& column, const std::string& pattern) {
  return " AND (" + pattern + " IS NULL OR (@fUsePattern = 1 AND " + column + " LIKE " + pattern + ") OR " + column +
         " = " + pattern + ")";
}

/// The rows of `sys.tables t` that the arguments name.
std::string is_the_table() {
  return in_database("@table_qualifier") + " AND t.name = @table_name" + is("SCHEMA_NAME(t.schema_id)", "@table_owner");
}

std::string data_type() { return "IIF(@ODBCVer = 2, ODBC2_TYPE, DATA_TYPE) AS DATA_TYPE"; }

ProcedureText tables(int /*version*/) {
  return {table_parameters() + ", @table_type varchar(100) = NULL, @fUsePattern bit = 1",
          R"(
    DECLARE @none sysname, @no_type varchar(32), @remarks varchar(254);
    IF @table_qualifier = '%' AND @table_owner = '' AND @table_name = ''
      SELECT name AS TABLE_QUALIFIER, @none AS TABLE_OWNER, @none AS TABLE_NAME, @no_type AS TABLE_TYPE,
        @remarks AS REMARKS
      FROM sys.databases ORDER BY 1
    ELSE IF @table_owner = '%' AND @table_qualifier = '' AND @table_name = ''
      SELECT @none AS TABLE_QUALIFIER, name AS TABLE_OWNER, @none AS TABLE_NAME, @no_type AS TABLE_TYPE,
        @remarks AS REMARKS
      FROM sys.schemas ORDER BY 2
    ELSE IF @table_type = '%' AND @table_qualifier = '' AND @table_owner = '' AND @table_name = ''
      SELECT @none AS TABLE_QUALIFIER, @none AS TABLE_OWNER, @none AS TABLE_NAME, TABLE_TYPE, @remarks AS REMARKS
      FROM (VALUES ('SYSTEM TABLE'), ('TABLE'), ('VIEW')) AS types (TABLE_TYPE) ORDER BY 4
    ELSE
      SELECT TABLE_CATALOG AS TABLE_QUALIFIER, TABLE_SCHEMA AS TABLE_OWNER, TABLE_NAME, kind AS TABLE_TYPE,
        @remarks AS REMARKS
      FROM (SELECT *, IIF(TABLE_TYPE = 'VIEW', 'VIEW', 'TABLE') AS kind FROM INFORMATION_SCHEMA.TABLES) AS t
      WHERE (ISNULL(@table_type, '%') = '%' OR CHARINDEX('''' + kind + '''', UPPER(@table_type)) > 0) AND )" +
              in_database("NULLIF(@table_qualifier, '%')") + matches("TABLE_SCHEMA", "@table_owner") +
              matches("TABLE_NAME", "@table_name") + " ORDER BY 4, 2, 3"};
}

ProcedureText columns(int version) {
  const std::string since_100 = R"(
    CAST(0 AS smallint) AS SS_IS_SPARSE, CAST(0 AS smallint) AS SS_IS_COLUMN_SET,
    SS_IS_COMPUTED, SS_IS_IDENTITY,)";
  const std::string since_90 = R"(
    @none AS SS_UDT_CATALOG_NAME, @none AS SS_UDT_SCHEMA_NAME, @none AS SS_UDT_ASSEMBLY_TYPE_NAME,
    @none AS SS_XML_SCHEMACOLLECTION_CATALOG_NAME, @none AS SS_XML_SCHEMACOLLECTION_SCHEMA_NAME,
    @none AS SS_XML_SCHEMACOLLECTION_NAME,)";
  return {table_parameters() + ", @column_name nvarchar(384) = NULL" + (version >= 100 ? ", @NameScope int = 0" : "") +
              ", @ODBCVer int = 2, @fUsePattern bit = 1",
          "DECLARE @none sysname; SELECT DB_NAME() AS TABLE_QUALIFIER, TABLE_OWNER, TABLE_NAME, COLUMN_NAME, " +
              data_type() + R"(,
             TYPE_NAME, PRECISION, LENGTH, SCALE, RADIX, NULLABLE, CAST(NULL AS varchar(254)) AS REMARKS, COLUMN_DEF,
             SQL_DATA_TYPE, SQL_DATETIME_SUB, CHAR_OCTET_LENGTH, ORDINAL_POSITION,
             IIF(NULLABLE = 1, 'YES', 'NO') AS IS_NULLABLE,)" +
              (version >= 100 ? since_100 : "") + (version >= 90 ? since_90 : "") +
              " SS_DATA_TYPE FROM sys.spt_columns WHERE " + in_database("@table_qualifier") +
              matches("TABLE_OWNER", "@table_owner") + matches("TABLE_NAME", "@table_name") +
              matches("COLUMN_NAME", "@column_name") + " ORDER BY 2, 3, 17"};
}

ProcedureText primary_keys(int /*version*/) {
  return {table_parameters(), R"(
    SELECT DB_NAME() AS TABLE_QUALIFIER, SCHEMA_NAME(t.schema_id) AS TABLE_OWNER, t.name AS TABLE_NAME,
      COL_NAME(t.object_id, c.column_id) AS COLUMN_NAME, c.key_ordinal AS KEY_SEQ, i.name AS PK_NAME
    FROM sys.tables AS t
      JOIN sys.indexes AS i ON i.object_id = t.object_id AND i.is_primary_key = 1
      JOIN sys.index_columns AS c ON c.object_id = t.object_id AND c.index_id = i.index_id
    WHERE )" + is_the_table() + " ORDER BY 2, 3, 5"};
}

ProcedureText foreign_keys(int /*version*/) {
  return {
      "@pktable_name sysname = NULL, @pktable_owner sysname = NULL, @pktable_qualifier sysname = NULL, "
      "@fktable_name sysname = NULL, @fktable_owner sysname = NULL, @fktable_qualifier sysname = NULL",
      R"(
    SELECT DB_NAME() AS PKTABLE_QUALIFIER, SCHEMA_NAME(p.schema_id) AS PKTABLE_OWNER, p.name AS PKTABLE_NAME,
      COL_NAME(p.object_id, c.referenced_column_id) AS PKCOLUMN_NAME,
      DB_NAME() AS FKTABLE_QUALIFIER, SCHEMA_NAME(f.schema_id) AS FKTABLE_OWNER, f.name AS FKTABLE_NAME,
      COL_NAME(f.object_id, c.parent_column_id) AS FKCOLUMN_NAME, CAST(c.constraint_column_id AS smallint) AS KEY_SEQ,
      CAST(CHOOSE(k.update_referential_action + 1, 1, 0, 2, 3) AS smallint) AS UPDATE_RULE,
      CAST(CHOOSE(k.delete_referential_action + 1, 1, 0, 2, 3) AS smallint) AS DELETE_RULE,
      k.name AS FK_NAME, i.name AS PK_NAME,
      CAST(7 AS smallint) AS DEFERRABILITY
    FROM sys.foreign_keys AS k
      JOIN sys.foreign_key_columns AS c ON c.constraint_object_id = k.object_id
      JOIN sys.tables AS p ON p.object_id = k.referenced_object_id
      JOIN sys.tables AS f ON f.object_id = k.parent_object_id
      JOIN sys.indexes AS i ON i.object_id = p.object_id AND i.index_id = k.key_index_id
    WHERE )" +
          in_database("@pktable_qualifier") + " AND " + in_database("@fktable_qualifier") +
          is("p.name", "@pktable_name") + is("SCHEMA_NAME(p.schema_id)", "@pktable_owner") +
          is("f.name", "@fktable_name") + is("SCHEMA_NAME(f.schema_id)", "@fktable_owner") +
          " ORDER BY 2, 3, 6, 7, 12, 9"};
}

ProcedureText statistics(int /*version*/) {
  return {table_parameters() + ", @index_name sysname = '%', @is_unique char(1) = 'N', @accuracy char(1) = 'Q'",
          R"(
    SELECT DB_NAME() AS TABLE_QUALIFIER, SCHEMA_NAME(t.schema_id) AS TABLE_OWNER, t.name AS TABLE_NAME,
      CAST(1 - i.is_unique AS smallint) AS NON_UNIQUE, t.name AS INDEX_QUALIFIER, i.name AS INDEX_NAME,
      CAST(IIF(i.type = 1, 1, 3) AS smallint) AS TYPE, c.key_ordinal AS SEQ_IN_INDEX,
      COL_NAME(t.object_id, c.column_id) AS COLUMN_NAME, IIF(c.is_descending_key = 1, 'D', 'A') AS COLLATION,
      CAST(NULL AS int) AS CARDINALITY, CAST(NULL AS int) AS PAGES, i.filter_definition AS FILTER_CONDITION
    FROM sys.tables AS t
      JOIN sys.indexes AS i ON i.object_id = t.object_id
      JOIN sys.index_columns AS c ON c.object_id = t.object_id AND c.index_id = i.index_id AND c.key_ordinal > 0
    WHERE i.name LIKE ISNULL(@index_name, '%') AND (i.is_unique = 1 OR @is_unique <> 'Y') AND )" +
              is_the_table() + " ORDER BY 4, 7, 6, 8"};
}

/// The columns that best identify a row. No column is a row version.
ProcedureText special_columns(int /*version*/) {
  return {
      table_parameters() + ", @col_type char(1) = 'R', @scope char(1) = 'T', @nullable char(1) = 'U', @ODBCVer int = 2",
      R"(
    WITH keyed AS (
      SELECT i.index_id, i.is_primary_key, k.key_ordinal, c.*,
        MAX(c.NULLABLE) OVER (PARTITION BY i.object_id, i.index_id) AS has_nulls
      FROM sys.tables AS t
        JOIN sys.indexes AS i ON i.object_id = t.object_id AND i.is_unique = 1 AND i.has_filter = 0
        JOIN sys.index_columns AS k ON k.object_id = t.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0
        JOIN sys.spt_columns AS c ON c.object_id = t.object_id AND c.ORDINAL_POSITION = k.column_id
      WHERE @col_type = 'R' AND )" +
          is_the_table() + R"()
    SELECT CAST(1 AS smallint) AS SCOPE, COLUMN_NAME, )" +
          data_type() + R"(, TYPE_NAME, PRECISION, LENGTH, SCALE,
      CAST(1 AS smallint) AS PSEUDO_COLUMN
    FROM keyed WHERE has_nulls = 0 OR @nullable = 'U'
    QUALIFY RANK() OVER (ORDER BY is_primary_key DESC, object_id, index_id) = 1
    ORDER BY key_ordinal)"};
}

ProcedureText type_information(int /*version*/) {
  return {"@data_type int = 0, @ODBCVer tinyint = 2",
          "SELECT TYPE_NAME, " + data_type() + R"(, PRECISION, LITERAL_PREFIX,
      LITERAL_SUFFIX, CREATE_PARAMS, CAST(1 AS smallint) AS NULLABLE, CASE_SENSITIVE, SEARCHABLE, UNSIGNED_ATTRIBUTE,
      MONEY, AUTO_INCREMENT, TYPE_NAME AS LOCAL_TYPE_NAME, MINIMUM_SCALE, MAXIMUM_SCALE, SQL_DATA_TYPE,
      SQL_DATETIME_SUB, NUM_PREC_RADIX, CAST(NULL AS smallint) AS INTERVAL_PRECISION, CAST(0 AS smallint) AS USERTYPE
    FROM sys.spt_datatype_info WHERE @data_type IN (0, DATA_TYPE, ODBC2_TYPE) ORDER BY 2, RANK)"};
}

/// As on SQL Server, a name is followed by `;1` for a procedure and `;0` for a function.
constexpr const char* routine_names = R"(DB_NAME() AS PROCEDURE_QUALIFIER, SCHEMA_NAME(o.schema_id) AS PROCEDURE_OWNER,
    o.name + IIF(o.type = 'P', ';1', ';0') AS PROCEDURE_NAME)";

std::string is_the_routine(const std::string& prefix) {
  return "o.type IN ('P', 'FN', 'IF', 'TF') AND " + in_database(prefix + "qualifier") +
         matches("SCHEMA_NAME(o.schema_id)", prefix + "owner") +
         matches("o.name", "REPLACE(REPLACE(" + prefix + "name, ';1', ''), ';0', '')");
}

ProcedureText routines(int /*version*/) {
  return {
      "@sp_name nvarchar(390) = NULL, @sp_owner nvarchar(384) = NULL, @sp_qualifier sysname = NULL, @fUsePattern bit = "
      "1",
      std::string("SELECT ") + routine_names + R"(, -1 AS NUM_INPUT_PARAMS, -1 AS NUM_OUTPUT_PARAMS,
      -1 AS NUM_RESULT_SETS, CAST(NULL AS varchar(254)) AS REMARKS, CAST(2 AS smallint) AS PROCEDURE_TYPE
    FROM sys.objects AS o WHERE )" +
          is_the_routine("@sp_") + " ORDER BY 2, 3"};
}

ProcedureText routine_columns(int /*version*/) {
  return {
      "@procedure_name nvarchar(390) = NULL, @procedure_owner nvarchar(384) = NULL, @procedure_qualifier sysname = "
      "NULL, "
      "@column_name nvarchar(384) = NULL, @ODBCVer int = 2, @fUsePattern bit = 1",
      std::string("SELECT ") + routine_names + ", COLUMN_NAME, COLUMN_TYPE, " + data_type() + R"(, TYPE_NAME, PRECISION,
      LENGTH, SCALE, RADIX, NULLABLE, CAST(NULL AS varchar(254)) AS REMARKS, COLUMN_DEF, SQL_DATA_TYPE, SQL_DATETIME_SUB,
      CHAR_OCTET_LENGTH, ORDINAL_POSITION, IIF(NULLABLE = 1, 'YES', 'NO') AS IS_NULLABLE, SS_DATA_TYPE
    FROM sys.objects AS o JOIN sys.spt_parameters AS p ON p.object_id = o.object_id
    WHERE )" +
          is_the_routine("@procedure_") + matches("COLUMN_NAME", "@column_name") + " ORDER BY 2, 3, 18"};
}

/// Bulk copy asks for this. The bytes are the default collation as TDS has it.
ProcedureText table_collations(int /*version*/) {
  return {"@object nvarchar(4000)", R"(
    SELECT column_id AS colid, name, CAST(IIF(collation_name IS NULL, NULL, 0x0904002600) AS binary(5)) AS tds_collation,
      collation_name AS collation
    FROM sys.columns WHERE object_id = OBJECT_ID(@object) ORDER BY 1)"};
}

ProcedureText table_privileges(int /*version*/) {
  return {table_parameters() + ", @fUsePattern bit = 1",
          "SELECT TABLE_CATALOG AS TABLE_QUALIFIER, TABLE_SCHEMA AS TABLE_OWNER, TABLE_NAME, GRANTOR, GRANTEE, "
          "PRIVILEGE_TYPE AS PRIVILEGE, IS_GRANTABLE FROM INFORMATION_SCHEMA.TABLE_PRIVILEGES WHERE " +
              in_database("@table_qualifier") + matches("TABLE_SCHEMA", "@table_owner") +
              matches("TABLE_NAME", "@table_name") + " ORDER BY 2, 3, 6, 5"};
}

ProcedureText role_members(int /*version*/) {
  return {"@rolename sysname = NULL",
          "SELECT r.name AS DbRole, m.name AS MemberName, m.sid AS MemberSID FROM sys.database_role_members "
          "JOIN sys.database_principals r ON r.principal_id = role_principal_id "
          "JOIN sys.database_principals m ON m.principal_id = member_principal_id" +
              is("r.name", "@rolename") + " ORDER BY 1, 2"};
}

ProcedureText role_membership(int adds) {
  return {"@rolename sysname, @membername sysname",
          std::string("DECLARE @sql nvarchar(max) = N'ALTER ROLE ' + QUOTENAME(@rolename) + N' ") +
              (adds != 0 ? "ADD" : "DROP") + " MEMBER ' + QUOTENAME(@membername); EXEC (@sql)"};
}

std::string require_object(const std::string& name) {
  return "IF OBJECT_ID(" + name + ") IS NULL BEGIN RAISERROR('The object ''%s'' does not exist.', 16, 1, " + name +
         "); RETURN END;";
}

/// Views are bound and queries planned on every use, so there is nothing to renew.
ProcedureText refresh_view(int /*version*/) { return {"@viewname nvarchar(776)", require_object("@viewname")}; }
ProcedureText refresh_module(int /*version*/) { return {"@name nvarchar(776)", require_object("@name")}; }
ProcedureText recompile(int /*version*/) { return {"@objname nvarchar(776)", require_object("@objname")}; }
ProcedureText update_statistics(int /*version*/) { return {"@resample char(8) = 'NO'", "RETURN"}; }

/// SSMS scripts call it with every database. It has no effect on SQL Server either.
ProcedureText decimal_storage(int /*version*/) {
  return {"@dbname sysname = NULL, @vardecimal_storage_format varchar(3) = NULL", "RETURN"};
}

ProcedureText help_text(int /*version*/) {
  return {"@objname nvarchar(776)", require_object("@objname") + R"(
    DECLARE @text nvarchar(max) = OBJECT_DEFINITION(OBJECT_ID(@objname));
    IF @text IS NULL BEGIN RAISERROR('There is no text for the object ''%s''.', 16, 1, @objname); RETURN END;
    SELECT value + IIF(ordinal < COUNT(*) OVER (), NCHAR(10), N'') AS Text
    FROM STRING_SPLIT(@text, NCHAR(10), 1) ORDER BY ordinal)"};
}

struct Declaration {
  std::string_view name;
  ProcedureText (*text)(int version);
  int version = 0;
  bool gives_way = false;
};

constexpr auto declarations = std::to_array<Declaration>({
    {"sp_addrolemember", role_membership, 1},
    {"sp_columns", columns},
    {"sp_columns_90", columns, 90},
    {"sp_columns_100", columns, 100},
    {"sp_datatype_info", type_information},
    {"sp_datatype_info_90", type_information},
    {"sp_datatype_info_100", type_information},
    {"sp_db_vardecimal_storage_format", decimal_storage, 0, true},
    {"sp_droprolemember", role_membership},
    {"sp_fkeys", foreign_keys},
    {"sp_helprolemember", role_members},
    {"sp_helptext", help_text, 0, true},
    {"sp_pkeys", primary_keys},
    {"sp_recompile", recompile, 0, true},
    {"sp_refreshsqlmodule", refresh_module, 0, true},
    {"sp_refreshview", refresh_view, 0, true},
    {"sp_special_columns", special_columns},
    {"sp_special_columns_100", special_columns},
    {"sp_sproc_columns", routine_columns},
    {"sp_sproc_columns_100", routine_columns},
    {"sp_statistics", statistics},
    {"sp_statistics_100", statistics},
    {"sp_stored_procedures", routines},
    {"sp_table_privileges", table_privileges},
    {"sp_tablecollations_100", table_collations},
    {"sp_tables", tables},
    {"sp_updatestats", update_statistics, 0, true},
});

}  // namespace

std::optional<ProcedureText> find_catalog_procedure(std::string_view name) {
  const auto* found = std::ranges::find(declarations, name, &Declaration::name);
  if (found == declarations.end()) return std::nullopt;
  ProcedureText text = found->text(found->version);
  text.gives_way = found->gives_way;
  return text;
}

}  // namespace tarn::session
