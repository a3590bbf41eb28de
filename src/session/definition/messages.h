#pragma once

#include "base/error.h"

namespace tarn::messages::definition {

constexpr Message refusal(int number, std::string_view format, int severity = 16) {
  return {number, format, Aborts::Statement, severity};
}

// Objects
inline constexpr Message into_with_assignment{194, "SELECT INTO cannot assign to variables.", Aborts::Batch, 15};
inline constexpr Message no_such_object{1088, "Cannot find the table \"{}\"."};
inline constexpr Message not_a_view{2010, "Cannot alter '{}' as a view, because it is a table."};
inline constexpr Message name_taken{2714, "There is already an object named '{}' in the database."};
inline constexpr auto cannot_drop = refusal(3701, "Cannot drop the {} '{}', because it does not exist.", 11);
inline constexpr auto database_in_use = refusal(3702, "Cannot drop the database \"{}\", because this session uses it.");
inline constexpr auto wrong_drop = refusal(3705, "Cannot use DROP {0} with '{1}', because it is a {2}. Use DROP {2}.");
inline constexpr auto bound_by_view =
    refusal(3729, "Cannot drop or change '{}', because the view '{}' is bound to it.");
inline constexpr Message nothing_to_truncate{4701, "Cannot find the table \"{}\"."};
inline constexpr Message truncated_view{4708, "Cannot truncate '{}', because it is not a table."};
inline constexpr Message nothing_to_alter{4902, "Cannot find the table \"{}\"."};
inline constexpr Message altered_view{4909, "Cannot alter '{}', because it is not a table."};
inline constexpr auto no_database_to_alter =
    refusal(5011, "Cannot alter the database '{}', because it does not exist.", 14);
inline constexpr auto no_schema_to_drop = refusal(15151, "Cannot drop the schema '{}', because it does not exist.");
inline constexpr Message view_as_table{49801, "{} needs a table, and '{}' is a view."};
inline constexpr auto idle_options = refusal(49805, "SET {} has no effect on '{}' in Tarn.", 10);
inline constexpr auto nothing_to_transfer =
    refusal(15151, "Cannot find the {} '{}', because it does not exist or you do not have permission.");

// Columns
inline constexpr Message column_without_name{1038, "Column {} has no name. Give it an alias.", Aborts::Batch, 15};
inline constexpr Message too_many_columns{1702, "The table '{}' would have more than {} columns."};
inline constexpr Message repeated_column{2705, "The column '{}' appears more than once in the table '{}'."};
inline constexpr Message second_identity{2744, "The table '{}' can have only one identity column."};
inline constexpr Message identity_type{
    2749, "The identity column '{}' must be an integer, or a decimal or numeric with a scale of 0."};
inline constexpr Message identity_seed{2752, "The seed of the identity column '{}' is not valid."};
inline constexpr Message identity_step{2753, "The increment of the identity column '{}' is not valid."};
inline constexpr Message nothing_to_fill_with{
    4901,
    "The column '{}' cannot be added to '{}', which has rows. It must allow nulls, or have a default or an identity."};
inline constexpr Message only_column{4923, "Cannot drop '{}', because it is the only column of the table '{}'."};
inline constexpr Message no_such_column{
    4924, "ALTER TABLE failed, because the column '{}' does not exist in the table '{}'."};
inline constexpr Message computed_altered{4928, "Cannot alter the column '{}', because it is computed."};
inline constexpr Message column_has_dependent{5074, "The object '{}' is dependent on the column '{}'."};
inline constexpr Message nullable_identity{8147, "The identity column '{}' of the table '{}' cannot allow nulls."};

// Constraints and indexes
inline constexpr Message name_in_default{128, "The name \"{}\" is not allowed in a default.", Aborts::Batch, 15};
inline constexpr Message action_on_generated{
    1715, "No action of a foreign key can set the column '{}', because it is computed or an identity."};
inline constexpr Message default_on_computed{1752, "The computed column '{}' cannot have a default."};
inline constexpr Message default_without_column{
    1752, "The column '{}' is not in the table '{}', so it cannot have a default."};
inline constexpr Message reference_length{1753,
                                          "The column '{}' differs in length or scale from '{}', which it refers to."};
inline constexpr Message default_on_identity{1754, "The identity column '{}' cannot have a default."};
inline constexpr auto temporary_reference_skipped =
    refusal(1756, "Skipping a FOREIGN KEY constraint of '{}': temporary tables have none.", 10);
inline constexpr Message reference_collation{1757,
                                             "The column '{}' differs in collation from '{}', which it refers to."};
inline constexpr Message set_null_refused{1761, "A foreign key cannot SET NULL in '{}', which does not allow nulls."};
inline constexpr Message set_default_refused{
    1762, "A foreign key cannot SET DEFAULT in '{}', which has no default and does not allow nulls."};
inline constexpr Message reference_across_databases{1763, "A foreign key cannot refer to '{}', in another database."};
inline constexpr Message reference_to_temporary{1766, "A foreign key cannot refer to the temporary table '{}'."};
inline constexpr Message reference_to_nothing{1767, "A foreign key refers to '{}', which is not a table."};
inline constexpr Message no_referring_column{1769,
                                             "A foreign key names the column '{}', which is not in the table '{}'."};
inline constexpr Message no_referenced_column{
    1770, "A foreign key refers to the column '{}', which is not in the table '{}'."};
inline constexpr Message reference_without_primary_key{1773, "A foreign key refers to '{}', which has no primary key."};
inline constexpr Message reference_without_key{
    1776, "No primary or unique key of '{}' has the columns that the foreign key refers to."};
inline constexpr Message reference_type{1778, "The column '{}' differs in type from '{}', which it refers to."};
inline constexpr Message has_primary_key{1779, "The table '{}' already has a primary key."};
inline constexpr Message has_default{1781, "The column '{}' already has a default."};
inline constexpr auto second_clustered_index = refusal(1902, "The table '{}' already has the clustered index '{}'.");
inline constexpr auto repeated_key_column = refusal(1909, "The column '{}' appears more than once in a key or index.");
inline constexpr auto no_key_column = refusal(1911, "The column '{}' does not exist in the table '{}'.");
inline constexpr auto index_name_taken =
    refusal(1913, "An index or statistics named '{}' already exists on the table '{}'.");
inline constexpr auto invalid_key_type = refusal(1919, "The column '{}' has the type {}, which cannot be in a key.");
inline constexpr auto no_such_index = refusal(2727, "Cannot find the index '{}'.", 11);
inline constexpr auto index_of_constraint =
    refusal(3723, "The index '{}' belongs to a constraint. Use ALTER TABLE DROP CONSTRAINT.");
inline constexpr Message not_a_constraint{3728, "'{}' is not a constraint of the table '{}'."};
inline constexpr Message no_constraint_to_switch{4917, "The constraint '{}' does not exist."};
inline constexpr Message second_primary_key{8110, "The table '{}' cannot have more than one primary key."};
inline constexpr Message nullable_primary_key{
    8111, "The column '{}' of the table '{}' allows nulls, so it cannot be in a primary key."};
inline constexpr Message reference_width{8139, "A foreign key of the table '{}' has {} columns, but refers to {}."};
inline constexpr Message invalid_filter{10735, "The filter of '{}' cannot call a function."};
inline constexpr Message constraint_cannot_switch{
    11415, "Only a foreign key or a check can be disabled or enabled, and '{}' is neither."};

// DBCC CHECKIDENT
inline constexpr auto no_table_to_check = refusal(2501, "Cannot find the table \"{}\".");
inline constexpr auto dbcc_completed = refusal(2528, "DBCC execution completed.", 0);
inline constexpr auto invalid_reseed = refusal(2560, "The identity column '{}' cannot be reseeded with {}.");
inline constexpr auto identity_reseeded =
    refusal(7989, "Checking identity information: current identity value '{}'.", 0);
inline constexpr auto no_identity_to_check = refusal(7997, "'{}' does not contain an identity column.");
inline constexpr auto identity_checked =
    refusal(7998, "Checking identity information: current identity value '{}', current column value '{}'.", 0);

// sp_rename
inline constexpr auto invalid_new_name = refusal(15004, "A name must have 1 to 128 characters.");
inline constexpr auto null_name = refusal(15223, "The parameter '{}' cannot be NULL.", 11);
inline constexpr auto nothing_to_rename =
    refusal(15225, "No item by the name of '{}' could be found in the database '{}'.", 11);
inline constexpr auto nothing_of_type =
    refusal(15248, "Either the name '{}' is ambiguous, or the claimed type ({}) is wrong.", 11);
inline constexpr auto unknown_item_type = refusal(15249, "The type '{}' is not one that can be renamed.", 11);
inline constexpr auto new_name_taken = refusal(15335, "The new name '{}' is already in use as the name of {}.", 11);
inline constexpr auto renamed_in_check =
    refusal(15336, "The column '{}' cannot be renamed, because an expression of '{}' uses it.");
inline constexpr auto rename_caution =
    refusal(15477, "Caution: Changing any part of an object name could break scripts and stored procedures.", 10);
inline constexpr auto renamed_to_other_kind =
    refusal(49802, "Only a temporary table's name starts with '#', so '{}' cannot become '{}'.");

}  // namespace tarn::messages::definition
