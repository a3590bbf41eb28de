#pragma once

#include "base/error.h"

// All that --fabric-strict refuses. docs/compatibility.md lists the same.
namespace tarn::session::strict {

struct Rule {
  std::string_view feature;
  /// Fabric's, where that is known.
  int number = 49450;
};

// Queries
inline constexpr Rule recursive_query{"recursive common table expressions"};
inline constexpr Rule for_xml{"FOR XML"};
inline constexpr Rule nested_for_json{"FOR JSON in a subquery"};
inline constexpr Rule system_with_user_tables{"system views and user tables in one statement", 15816};
inline constexpr Rule column_in_other_case{"names in another case under a binary collation", 207};
inline constexpr Rule object_in_other_case{column_in_other_case.feature, 208};
inline constexpr Rule qualifier_in_other_case{column_in_other_case.feature, 4104};

// Batches
inline constexpr Rule row_count_option{"SET ROWCOUNT"};
inline constexpr Rule cursors{"cursors"};
inline constexpr Rule savepoints{"savepoints"};
inline constexpr Rule named_transactions{"named transactions"};
inline constexpr Rule own_principals{"statements that make, change or drop logins, or make users"};
inline constexpr Rule database_options{"SQL Server's options of a database"};
inline constexpr Rule own_statement{"Tarn's own statements and clauses"};

// Tables
inline constexpr Rule lakehouse_change{"changes to a lakehouse's tables"};
inline constexpr Rule slash_in_name{"a slash or backslash in the name of a schema or table"};
inline constexpr Rule other_collation{"collations other than its own two"};
inline constexpr Rule unstorable_type{"this type in a table", 24574};
inline constexpr Rule seventh_digit{"more than six digits of a second in a table", 24597};
inline constexpr Rule identity_type{"IDENTITY on a type other than bigint"};
inline constexpr Rule identity_seed{"a seed and a step for IDENTITY", 24742};
inline constexpr Rule constraint_in_create{"constraints in CREATE TABLE", 24584};
inline constexpr Rule default_or_check{"DEFAULT and CHECK constraints"};
inline constexpr Rule computed_columns{"computed columns"};
inline constexpr Rule reseed_value{"a value after RESEED"};
inline constexpr Rule referential_actions{"ON DELETE and ON UPDATE actions"};
inline constexpr Rule enforced_key{"keys without NOT ENFORCED"};
inline constexpr Rule clustered_key{"keys without NONCLUSTERED"};
inline constexpr Rule indexes{"indexes"};
inline constexpr Rule multi_column_statistics{"statistics on several columns"};
inline constexpr Rule clone_across_databases{"cloning a table into another database"};

// ALTER TABLE
inline constexpr int unsupported_alteration = 24585;
inline constexpr Rule added_not_null{"adding a NOT NULL column", unsupported_alteration};
inline constexpr Rule added_identity{"adding an IDENTITY column", unsupported_alteration};
inline constexpr Rule switched_constraint{"CHECK CONSTRAINT and NOCHECK CONSTRAINT", unsupported_alteration};
inline constexpr Rule altered_type{"ALTER COLUMN other than to a wider type", unsupported_alteration};
inline constexpr Rule altered_to_not_null{"ALTER COLUMN from NULL to NOT NULL", unsupported_alteration};
inline constexpr Rule altered_collation{"ALTER COLUMN to another collation", unsupported_alteration};
inline constexpr Rule altered_special_column{"ALTER COLUMN of an identity, or of a column with statistics",
                                             unsupported_alteration};

/// `instance` says which name or type broke the rule.
[[noreturn]] inline void refuse(const Rule& rule, std::string_view instance = {}) {
  throw Error({rule.number, "Fabric does not support {}{}{}. --fabric-strict is on, so Tarn refuses it too."},
              rule.feature, instance.empty() ? "" : ": ", instance);
}

}  // namespace tarn::session::strict
