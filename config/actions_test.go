package config

import (
	"strings"
	"testing"
)

func TestActionsAreValidated(t *testing.T) {
	with := func(change func(*Token)) Actions {
		second := Token{Name: "ci", SHA256: strings.ToUpper(HashToken("two")), Scopes: Scopes}
		change(&second)
		return Actions{Tokens: []Token{{Name: "oncall", SHA256: HashToken("one"), Scopes: []Scope{ScopeRead}}, second}}
	}
	if err := with(func(*Token) {}).Validate(); err != nil {
		t.Error(err)
	}
	for want, actions := range map[string]Actions{
		`tokens.1.name: "" is not`:              with(func(t *Token) { t.Name = "" }),
		`tokens.1.name: "enforce" is the name`:  with(func(t *Token) { t.Name = Enforcer }),
		`tokens.1.name: "oncall" is used twice`: with(func(t *Token) { t.Name = "oncall" }),
		`tokens.1.sha256: must be`:              with(func(t *Token) { t.SHA256 = "the-secret-itself" }),
		`tokens.1.sha256: is the hash of an`:    with(func(t *Token) { t.SHA256 = HashToken("") }),
		`tokens.1.sha256: is also`:              with(func(t *Token) { t.SHA256 = HashToken("one") }),
		`tokens.1.scopes: is empty`:             with(func(t *Token) { t.Scopes = nil }),
		`tokens.1.scopes.0: "ecn" is not`:       with(func(t *Token) { t.Scopes = []Scope{"ecn"} }),
		`mlxconfig_allow.0: "--force" is not`:   {MLXConfigAllow: []string{"--force"}},
		`register_writes.PCMR.0: "a=1" is not`:  {RegisterWrites: map[string][]string{"PCMR": {"a=1"}}},
	} {
		if err := actions.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
