// Throws through destructors, templates and virtual calls, and catches by base class.
#include <cstdio>
#include <stdexcept>

struct Guard {
    const char *name;
    ~Guard() { std::printf("~%s ", name); }
};

struct Shape {
    virtual ~Shape() = default;
    virtual int area(int side) const = 0;
};

inline int &calls() {
    static int count;
    return count;
}

template <int Limit> struct Square : Shape {
    int area(int side) const override {
        Guard guard{"area"};
        calls()++;
        if (side > Limit)
            throw std::out_of_range("too large");
        if (side < 0)
            throw side;
        return side * side;
    }
};

__attribute__((noinline)) int measure(const Shape &shape, int side) {
    Guard guard{"measure"};
    try {
        return shape.area(side);
    } catch (int negative) {
        return negative;
    }
}

int main() {
    try {
        for (int side : {3, -4, 12})
            std::printf("%d ", measure(Square<10>(), side));
    } catch (const std::exception &error) {
        std::printf("%s after %d\n", error.what(), calls());
    }
}
