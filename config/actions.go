package config

// Actions is the section that governs the write API.
type Actions struct {
	Tokens []Token `json:"tokens"`
}

// Token is one bearer token.
type Token struct {
	Name   string   `json:"name"`
	SHA256 string   `json:"sha256"`
	Scopes []string `json:"scopes"`
}
