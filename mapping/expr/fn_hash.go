package expr

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // version 5 UUIDs are defined on SHA-1
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"walmap/mapping/value"
)

func hashFunctions() map[string]function {
	return map[string]function{
		"sha256": {parameters: "x", compile: (*compiler).sha256},
		"hmac":   {parameters: `"secret", x`, compile: (*compiler).hmac},
		"uuid5":  {parameters: "namespace, x", compile: (*compiler).uuid5},
	}
}

func (c *compiler) sha256(call *call) operand {
	return c.apply(textType, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		sum := sha256.Sum256(args[0].Bytes())
		return keepText(arena, hex.AppendEncode(arena.Buffer(), sum[:]))
	}, c.content(call.args[0]))
}

func (c *compiler) hmac(call *call) operand {
	name, ok := c.constantText(call.args[0], "the name of a secret")
	if !ok {
		return faulty
	}
	key, ok := c.scope.secrets[name]
	if !ok {
		c.errorAt(call.args[0].offset, codeUnknownSecret, "there is no secret %s", quoted(name)).
			Suggest(name, slices.Collect(maps.Keys(c.scope.secrets))).Fix("add it under secrets in walmap.yaml")
		return faulty
	}
	c.recordSecret(name)
	pool := &sync.Pool{New: func() any { return hmac.New(sha256.New, key) }}
	return c.apply(textType, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		mac, _ := pool.Get().(hash.Hash)
		defer pool.Put(mac)
		mac.Reset()
		mac.Write(args[0].Bytes())
		sum := arena.Keep(mac.Sum(arena.Buffer()))
		return keepText(arena, hex.AppendEncode(arena.Buffer(), sum))
	}, c.content(call.args[1]))
}

// uuid5 follows RFC 9562 by hand, since the library allocates for each id.
func (c *compiler) uuid5(call *call) operand {
	space := c.want(c.unwrapped(call.args[0]), value.Text)
	if space.constant && uuid.Validate(space.eval(nil).Text()) != nil {
		c.errorAt(space.offset, codeConstant, "the namespace %q is not a UUID", space.eval(nil).Text()).
			Fix("make one with uuidgen, and never change it")
		return faulty
	}
	return c.apply(value.Type{Kind: value.Text, UUID: true}, func(args []value.Value, arena *value.Arena) (value.Value, error) {
		namespace, err := uuid.Parse(args[0].Text())
		if err != nil {
			return value.Value{}, value.Error("the namespace is not a UUID")
		}
		id := sha1.Sum(arena.Keep(append(append(arena.Buffer(), namespace[:]...), args[1].Bytes()...))) //nolint:gosec // as above
		id[6], id[8] = id[6]&0x0F|0x50, id[8]&0x3F|0x80
		return keepText(arena, value.AppendUUID(arena.Buffer(), [16]byte(id[:])))
	}, space, c.content(call.args[1]))
}
