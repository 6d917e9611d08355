package typed

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
)

// pixelBytes is the size of an RGBA pixel, and of the float32 that it stores.
const pixelBytes = 4

// appendPNG takes a picture whose pixels are floats.
func (a *array) appendPNG(value []byte) error {
	const mostInflation = 1032 // of deflate
	config, err := png.DecodeConfig(bytes.NewReader(value))
	switch {
	case err != nil:
		return fmt.Errorf("needs a PNG picture: %w", err)
	case config.ColorModel != color.NRGBAModel && config.ColorModel != color.RGBAModel:
		return errors.New("needs a PNG picture in colour, with 8 bits to a channel")
	case int64(config.Width)*int64(config.Height) > mostInflation*int64(len(value)):
		return fmt.Errorf("a PNG picture of %d bytes cannot have the %d by %d pixels that it claims", len(value), config.Height, config.Width)
	}
	shape := []int64{int64(config.Height), int64(config.Width), 1}[:len(a.meaning.Shape)]
	if !a.allows(shape) {
		return fmt.Errorf("needs the shape %v, but the PNG picture has %v", a.meaning.Shape, shape)
	}
	count, err := a.addLists(shape)
	if err != nil {
		return err
	}
	picture, err := png.Decode(bytes.NewReader(value))
	if err != nil {
		return fmt.Errorf("the PNG picture is damaged: %w", err)
	}
	floats := a.elements.extend(count)
	switch picture := picture.(type) {
	case *image.NRGBA:
		copy(floats, picture.Pix)
	case *image.RGBA: // it was stored without its alpha, which is all 255
		copy(floats, picture.Pix)
	}
	return nil
}

// EncodePNG is the reverse of the png encoding. It takes the raw form of the floats.
func EncodePNG(floats []byte, height, width int) ([]byte, error) {
	var encoded bytes.Buffer
	err := png.Encode(&encoded, &image.NRGBA{Pix: floats, Stride: width * pixelBytes, Rect: image.Rect(0, 0, width, height)})
	return encoded.Bytes(), err
}
