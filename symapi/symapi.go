// Package symapi embeds what guests call, so that images can be built outside the checkout.
package symapi

import "embed"

// C holds c/chef.h, which declares the guest calls.
//
//go:embed c/chef.h
var C embed.FS
