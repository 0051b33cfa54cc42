package sidecar

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/example/memcached-operator/internal/agent/secret"
)

const saslSocket = "sasl.sock"

// serveSASL answers Cyrus SASL, inside memcached, as saslauthd would. That works with every build of
// memcached, needs no writable root, and refuses every login while the agent is down.
func serveSASL(secrets secret.Keeper, mount string) error {
	dir, login := secrets.Dir, &secret.Logins{}
	config := fmt.Appendf(nil, "mech_list: PLAIN\npwcheck_method: saslauthd\nsaslauthd_path: %s\n", dir.Path(saslSocket))
	if err := dir.Write("memcached.conf", config); err != nil {
		return err
	}
	if err := dir.Serve(secrets.Tasks, saslSocket, func(conn io.ReadWriter) { answerSASL(conn, login) }); err != nil {
		return err
	}
	return secrets.KeepLogin(mount, login)
}

// answerSASL reads four strings, each after its length in 16 bits, and replies with one.
func answerSASL(conn io.ReadWriter, login *secret.Logins) {
	var fields [4]string
	request := bufio.NewReaderSize(conn, 512)
	for i := range fields {
		var length uint16
		if binary.Read(request, binary.BigEndian, &length) != nil {
			return
		}
		field := make([]byte, length)
		if _, err := io.ReadFull(request, field); err != nil {
			return
		}
		fields[i] = string(field)
	}

	// Cyrus splits a name at its @, and gives any other the host's name for a realm.
	user, password, realm := fields[0], fields[1], fields[3]
	reply := "\x00\x02NO"
	if login.Admits(user, password) || login.Admits(user+"@"+realm, password) {
		reply = "\x00\x02OK"
	}
	_, _ = io.WriteString(conn, reply)
}
