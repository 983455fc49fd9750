package store

import "database/sql"

// What the tests in package store_test need of the inside.
const (
	DatabaseFile   = databaseFile
	LockFile       = lockFile
	RegistrySchema = registrySchema
)

var (
	Schemas  = len(migrations)
	CheckWAL = checkWAL
)

func (s *SQLite) DB() *sql.DB { return s.db }
