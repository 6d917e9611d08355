// Package buckets links the object stores into the commands. The build tag nobuckets leaves them out, with their SDKs.
package buckets
