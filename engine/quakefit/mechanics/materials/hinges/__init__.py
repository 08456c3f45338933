"""Laws of whole hinges and storeys: backbones, pinching and cyclic deterioration."""
