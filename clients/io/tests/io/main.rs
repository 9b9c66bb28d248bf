mod files;
mod sqlite;
