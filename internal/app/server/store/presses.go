package store

import (
	"context"
	"database/sql"
	"time"
)

// maxPresses limits the rows that one run loads. Omitting an old button press can withdraw
// an approval but never grant one.
const maxPresses = 200

// AddPress stores a JSON-encoded button press in the transaction tx. GitHub has no API
// that lists past button presses.
func AddPress(ctx context.Context, tx *sql.Tx, repositoryID int64, pullNumber int, id int64, press []byte) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO presses (repository_id, number, id, press, received_at) VALUES ($1, $2, $3, $4, $5)`,
		repositoryID, pullNumber, id, string(press), time.Now().UnixMilli())
	return err
}

// ListPresses returns a pull request's latest maxPresses button presses, oldest first.
func (s *Store) ListPresses(ctx context.Context, repositoryID int64, pullNumber int) ([][]byte, error) {
	rows, err := s.QueryContext(ctx, `
		SELECT press FROM (SELECT id, press FROM presses WHERE repository_id = $1 AND number = $2 ORDER BY id DESC LIMIT $3) AS latest
		ORDER BY id`, repositoryID, pullNumber, maxPresses)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var presses [][]byte
	for rows.Next() {
		var press []byte
		if err := rows.Scan(&press); err != nil {
			return nil, err
		}
		presses = append(presses, press)
	}
	return presses, rows.Err()
}
