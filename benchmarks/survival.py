"""Every survival benchmark: python -m benchmarks.survival"""

from benchmarks import concordance, cox

if __name__ == "__main__":
    concordance.main()
    cox.main()
